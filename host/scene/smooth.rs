//! Shading normals: making them for smooth surfaces, and dropping useless ones.

use std::collections::HashMap;

use nalgebra::Vector3;

use super::{Geometry, NO_INDEX};

/// The smoothing group of a triangle that stays flat.
pub const FLAT: u32 = 0;

impl Geometry {
    /// Gives normals to the triangles that have none. `group` maps a triangle's index to its
    /// smoothing group; triangles of one group share a normal wherever they share a vertex.
    ///
    /// Faces are weighted by their angle at the vertex, which makes the result independent of how
    /// polygons were split (Thürmer and Wüthrich, 1998).
    pub fn smooth(&mut self, group: impl Fn(usize) -> u32) {
        // Most vertices are in one group only, so the map is for the rest.
        let mut first_group = vec![(FLAT, NO_INDEX); self.positions.len()];
        let mut other_groups = HashMap::new();
        for (index, triangle) in self.triangles.iter_mut().enumerate() {
            let group = group(index);
            if group == FLAT || triangle.normals[0] != NO_INDEX {
                continue;
            }
            let points = triangle
                .corners
                .map(|corner| self.positions[corner as usize]);
            let cross = (points[1] - points[0]).cross(&(points[2] - points[0]));
            let twice_area = cross.norm();
            if twice_area == 0.0 || !twice_area.is_finite() {
                continue;
            }
            for (k, corner) in triangle.corners.into_iter().enumerate() {
                let first = &mut first_group[corner as usize];
                let slot = if first.0 == FLAT || first.0 == group {
                    first.0 = group;
                    &mut first.1
                } else {
                    other_groups.entry((corner, group)).or_insert(NO_INDEX)
                };
                if *slot == NO_INDEX {
                    *slot = self.normals.len() as u32;
                    self.normals.push(Vector3::zeros());
                }
                let dot = (points[(k + 1) % 3] - points[k]).dot(&(points[(k + 2) % 3] - points[k]));
                let angle = libm::atan2(twice_area, dot);
                self.normals[*slot as usize] += (cross * (angle / twice_area)).cast();
                triangle.normals[k] = *slot;
            }
        }
        // Faces that lie back to back cancel.
        self.flatten_bad_normals();
    }

    /// Makes flat each triangle that has a zero or non-finite normal, and returns their number.
    pub fn flatten_bad_normals(&mut self) -> usize {
        let mut any = false;
        for normal in &mut self.normals {
            if !normal.iter().all(|x| x.is_finite()) || *normal == Vector3::zeros() {
                *normal = Vector3::zeros();
                any = true;
            }
        }
        if !any {
            return 0;
        }
        let is_bad =
            |&index: &u32| index != NO_INDEX && self.normals[index as usize] == Vector3::zeros();
        let mut count = 0;
        for triangle in &mut self.triangles {
            if triangle.normals.iter().any(is_bad) {
                triangle.normals = [NO_INDEX; 3];
                count += 1;
            }
        }
        count
    }
}
