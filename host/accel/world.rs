//! A scene's geometry and grid on one device.

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::math::Float4;
use gridray_kernels::shading::{Surfaces, TriangleShading};
use gridray_kernels::shapes::{Cone, Outlier, Shapes, Sphere, TriangleSource};
use gridray_kernels::trace::World;

use super::DeviceGrid;
use super::builder::GridBuilder;
use crate::accel::GridPlan;
use crate::accel::PackedGeometry;
use crate::device::{Buffer, Device, DeviceError};

/// What a device needs to trace rays through a scene and find the surfaces that they hit.
pub struct DeviceWorld {
    device: Arc<dyn Device>,
    shapes: ShapeBuffers,
    triangle_shading: Buffer<TriangleShading>,
    normals: Buffer<Float4>,
    round_materials: Buffer<u32>,
    plan: GridPlan,
    builder: GridBuilder,
    grid: DeviceGrid,
    build_time: Duration,
}

struct ShapeBuffers {
    pair_rows: Buffer<Float4>,
    triangle_sources: Buffer<TriangleSource>,
    spheres: Buffer<Sphere>,
    cones: Buffer<Cone>,
    outliers: Buffer<Outlier>,
}

impl ShapeBuffers {
    fn view(&self) -> Shapes<'_> {
        let first_sphere = self.pair_rows.len() / 3;
        Shapes {
            pair_rows: self.pair_rows.view(),
            triangle_sources: self.triangle_sources.view(),
            spheres: self.spheres.view(),
            cones: self.cones.view(),
            outliers: self.outliers.view(),
            first_sphere,
            first_cone: first_sphere + self.spheres.len(),
        }
    }
}

impl DeviceWorld {
    /// Copies the geometry to the device and builds its grid there.
    pub fn new(
        device: &Arc<dyn Device>,
        geometry: &PackedGeometry,
        plan: &GridPlan,
    ) -> Result<Self, DeviceError> {
        let mut world = Self {
            device: Arc::clone(device),
            shapes: ShapeBuffers {
                pair_rows: Buffer::from_slice(device, &geometry.pair_rows)?,
                triangle_sources: Buffer::from_slice(device, &geometry.triangle_sources)?,
                spheres: Buffer::from_slice(device, &geometry.spheres)?,
                cones: Buffer::from_slice(device, &geometry.cones)?,
                outliers: Buffer::from_slice(device, &geometry.outliers)?,
            },
            triangle_shading: Buffer::from_slice(device, &geometry.triangle_shading)?,
            normals: Buffer::from_slice(device, &geometry.normals)?,
            round_materials: Buffer::from_slice(device, &geometry.round_materials)?,
            plan: plan.clone(),
            builder: GridBuilder::new(device),
            grid: DeviceGrid::unbuilt(device, plan.kind),
            build_time: Duration::ZERO,
        };
        // Loading the kernels is no part of the build's time.
        world.builder.load_kernels(&world.shapes.view())?;
        world.rebuild_grid()?;
        Ok(world)
    }

    /// Takes other geometry and builds its grid, in the buffers that it has.
    pub fn replace(
        &mut self,
        geometry: &PackedGeometry,
        plan: &GridPlan,
    ) -> Result<(), DeviceError> {
        self.shapes.pair_rows.assign(&geometry.pair_rows)?;
        self.shapes
            .triangle_sources
            .assign(&geometry.triangle_sources)?;
        self.shapes.spheres.assign(&geometry.spheres)?;
        self.shapes.cones.assign(&geometry.cones)?;
        self.shapes.outliers.assign(&geometry.outliers)?;
        self.triangle_shading.assign(&geometry.triangle_shading)?;
        self.normals.assign(&geometry.normals)?;
        self.round_materials.assign(&geometry.round_materials)?;
        if plan.kind != self.plan.kind {
            self.grid = DeviceGrid::unbuilt(&self.device, plan.kind);
        }
        self.plan = plan.clone();
        self.rebuild_grid().map(drop)
    }

    /// Builds the grid from the shapes on the device, in the last build's buffers, and returns how
    /// long that took.
    pub fn rebuild_grid(&mut self) -> Result<Duration, DeviceError> {
        self.build_time = Arc::clone(&self.device).time(&mut || self.build_to_fit())?;
        Ok(self.build_time)
    }

    /// Makes the plan coarser until the grid fits the budget and the device.
    fn build_to_fit(&mut self) -> Result<(), DeviceError> {
        let mut plan = self.plan.clone();
        loop {
            match self
                .builder
                .build(&self.shapes.view(), &plan, &mut self.grid)
            {
                Ok(true) => return Ok(()),
                Ok(false) if self.grid.levels > 0 => plan.split_less(),
                Ok(false) => plan.coarsen(),
                Err(error) if error.is_out_of_memory() && !plan.is_coarsest() => {
                    self.release_build_memory();
                    self.grid = DeviceGrid::unbuilt(&self.device, plan.kind);
                    plan.coarsen();
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// How long the latest build took.
    pub fn build_time(&self) -> Duration {
        self.build_time
    }

    /// Frees the buffers that only another build would use.
    pub fn release_build_memory(&mut self) {
        self.builder = GridBuilder::new(&self.device);
    }

    /// The spheres, for moving them. They keep their number and their outliers, and the grid must
    /// be rebuilt afterwards.
    pub fn spheres_mut(&mut self) -> &mut Buffer<Sphere> {
        &mut self.shapes.spheres
    }

    /// Makes the counts of tests the same on every device and in every run.
    pub fn sort_references(&mut self) -> Result<(), DeviceError> {
        self.grid.sort_lists(self.device.as_ref())
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        &self.device
    }

    pub fn grid(&self) -> &DeviceGrid {
        &self.grid
    }

    pub fn view(&self) -> World<'_> {
        World {
            grid: self.grid.view(),
            shapes: self.shapes.view(),
        }
    }

    pub fn surfaces(&self) -> Surfaces<'_> {
        Surfaces {
            triangles: self.triangle_shading.view(),
            normals: self.normals.view(),
            round_materials: self.round_materials.view(),
        }
    }
}
