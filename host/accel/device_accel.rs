//! Geometry and its grid on one device.

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::math::Float4;
use gridray_kernels::shading::{Surfaces, TriangleShading};
use gridray_kernels::shapes::{Cone, Outlier, Shapes, Sphere, TriangleSource};
use gridray_kernels::trace::Accel;

use super::builder::GridBuilder;
use super::{DeviceGrid, GridKind, GridPlan, PackedGeometry, RenderSpace};
use crate::device::{Device, DeviceError, Mirror};

#[derive(Clone, Copy, Debug, Default)]
pub struct BuildOptions {
    /// Whether more grids will be built, so that the builder's buffers are worth their memory.
    pub keeps_scratch: bool,
    /// Whether each cell's references are sorted, so that every device and every run makes the same
    /// tests in the same order.
    pub sorts_references: bool,
    /// About how many rays each grid will serve, if that is known. Few rays get a grid that is quicker to build.
    pub expected_rays: Option<u64>,
}

/// What a device needs to trace rays through a scene and find the surfaces that they hit.
pub struct DeviceAccel {
    device: Arc<dyn Device>,
    pub options: BuildOptions,
    space: RenderSpace,
    shapes: ShapeArrays,
    triangle_shading: Mirror<TriangleShading>,
    normals: Mirror<Float4>,
    round_materials: Mirror<u32>,
    /// The plan of the grid, if that is built and fits the shapes.
    plan: Option<GridPlan>,
    builder: GridBuilder,
    grid: DeviceGrid,
}

struct ShapeArrays {
    pair_rows: Mirror<Float4>,
    triangle_sources: Mirror<TriangleSource>,
    spheres: Mirror<Sphere>,
    cones: Mirror<Cone>,
    outliers: Mirror<Outlier>,
}

impl ShapeArrays {
    /// Returns whether any shape has changed.
    fn update(&mut self, geometry: &PackedGeometry) -> Result<bool, DeviceError> {
        Ok(self.pair_rows.update(&geometry.pair_rows)?
            | self.triangle_sources.update(&geometry.triangle_sources)?
            | self.spheres.update(&geometry.spheres)?
            | self.cones.update(&geometry.cones)?
            | self.outliers.update(&geometry.outliers)?)
    }

    fn view(&self) -> Shapes<'_> {
        Shapes::new(
            self.pair_rows.slice(),
            self.triangle_sources.slice(),
            self.spheres.slice(),
            self.cones.slice(),
            self.outliers.slice(),
        )
    }
}

impl DeviceAccel {
    /// It holds nothing until [`DeviceAccel::update`].
    pub fn new(device: &Arc<dyn Device>, options: BuildOptions) -> Self {
        Self {
            device: Arc::clone(device),
            options,
            space: RenderSpace::around(None),
            shapes: ShapeArrays {
                pair_rows: Mirror::new(device),
                triangle_sources: Mirror::new(device),
                spheres: Mirror::new(device),
                cones: Mirror::new(device),
                outliers: Mirror::new(device),
            },
            triangle_shading: Mirror::new(device),
            normals: Mirror::new(device),
            round_materials: Mirror::new(device),
            plan: None,
            builder: GridBuilder::new(device),
            grid: DeviceGrid::unbuilt(device, GridKind::Nested),
        }
    }

    /// Uploads the arrays that have changed, and builds the grid again if its shapes or its plan have.
    /// Returns the time of that.
    pub fn update(
        &mut self,
        geometry: &PackedGeometry,
        plan: &GridPlan,
    ) -> Result<Option<Duration>, DeviceError> {
        let built = self.plan.take();
        self.space = geometry.space;
        self.triangle_shading.update(&geometry.triangle_shading)?;
        self.normals.update(&geometry.normals)?;
        self.round_materials.update(&geometry.round_materials)?;
        let has_changed = self.shapes.update(geometry)? || built.as_ref() != Some(plan);
        let time = has_changed.then(|| self.build(plan)).transpose()?;
        self.plan = Some(plan.clone());
        Ok(time)
    }

    /// Builds the grid from the shapes on the device, waits for it, and returns how long that took.
    pub fn build(&mut self, plan: &GridPlan) -> Result<Duration, DeviceError> {
        if plan.kind != self.grid.kind {
            self.grid = DeviceGrid::unbuilt(&self.device, plan.kind);
        }
        // Loading the kernels is no part of the build's time.
        self.builder.load_kernels(&self.shapes.view())?;
        let mut plan =
            (self.options.expected_rays).map_or(plan.clone(), |rays| plan.for_rays(rays));
        plan.sorts_references = self.options.sorts_references;
        let time = Arc::clone(&self.device).stream().time(&mut || {
            self.builder
                .build_to_fit(&self.shapes.view(), plan.clone(), &mut self.grid)
        })?;
        if !self.options.keeps_scratch {
            self.builder = GridBuilder::new(&self.device);
        }
        Ok(time)
    }

    pub fn space(&self) -> &RenderSpace {
        &self.space
    }

    /// The device memory of the shapes and the grid.
    pub fn bytes(&self) -> u64 {
        let ShapeArrays {
            pair_rows,
            triangle_sources,
            spheres,
            cones,
            outliers,
        } = &self.shapes;
        let shapes = pair_rows.bytes()
            + triangle_sources.bytes()
            + spheres.bytes()
            + cones.bytes()
            + outliers.bytes();
        let surfaces =
            self.triangle_shading.bytes() + self.normals.bytes() + self.round_materials.bytes();
        shapes + surfaces + self.grid.summary().bytes
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        &self.device
    }

    pub fn grid(&self) -> &DeviceGrid {
        &self.grid
    }

    pub fn view(&self) -> Accel<'_> {
        Accel {
            grid: self.grid.view(),
            shapes: self.shapes.view(),
        }
    }

    pub fn surfaces(&self) -> Surfaces<'_> {
        Surfaces {
            triangles: self.triangle_shading.slice(),
            normals: self.normals.slice(),
            round_materials: self.round_materials.slice(),
        }
    }
}
