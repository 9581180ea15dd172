//! NFF's `s`, `c`, `p` and `pp` records.

use super::Reader;
use crate::Result;
use crate::polygon::{self, Corner, Label};
use gridray_scene::{Cone, Material, Sphere};

impl Reader<'_> {
    pub(super) fn sphere(&mut self) -> Result<()> {
        let (center, radius) = (self.point()?, self.radius()?);
        let Label {
            material,
            object,
            face,
        } = self.label();
        self.scene.geometry.spheres.push(Sphere {
            center,
            radius,
            material,
            object,
            face,
        });
        Ok(())
    }

    pub(super) fn cone(&mut self) -> Result<()> {
        let (base, base_radius) = (self.point()?, self.radius()?);
        let (apex, apex_radius) = (self.point()?, self.radius()?);
        let Label {
            material,
            object,
            face,
        } = self.label();
        if base == apex {
            self.warnings
                .add("cones whose two ends are the same point are ignored");
        } else {
            self.scene.geometry.cones.push(Cone {
                base,
                base_radius,
                apex,
                apex_radius,
                material,
                object,
                face,
            });
        }
        Ok(())
    }

    pub(super) fn polygon(&mut self, has_normals: bool) -> Result<()> {
        // The count is not trusted: the list grows only as corners are found.
        let mut corners = Vec::new();
        for _ in 0..self.count("the number of corners")? {
            let mut corner = Corner::flat(self.scene.geometry.positions.len() as u32);
            let position = self.point()?;
            self.scene.geometry.positions.push(position);
            if has_normals {
                corner.normal = self.scene.geometry.normals.len() as u32;
                let normal = self.point()?.coords.cast();
                self.scene.geometry.normals.push(normal);
            }
            corners.push(corner);
        }
        if corners.len() < 3 {
            self.warnings
                .add("polygons with fewer than three corners are ignored");
        }
        let label = self.label();
        polygon::push_fan(&mut self.scene.geometry.triangles, &corners, label);
        Ok(())
    }

    fn radius(&mut self) -> Result<f64> {
        let radius = self.number("a radius")?;
        if radius < 0.0 {
            self.warnings.add(
                "shapes with a negative radius are shown from both sides, not only from inside",
            );
        }
        Ok(radius.abs())
    }

    fn label(&mut self) -> Label {
        let materials = &mut self.scene.materials;
        let material = *self.material.get_or_insert_with(|| {
            materials.push(Material::default());
            materials.len() as u32 - 1
        });
        self.next_face += 1;
        Label {
            material,
            object: 0,
            face: self.next_face - 1,
        }
    }
}
