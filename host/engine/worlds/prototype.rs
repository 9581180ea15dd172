//! Packing meshes and spheres on a device, as shapes with a render space and a grid of their own.

use std::mem::offset_of;
use std::sync::Arc;

use gridray_kernels::instance::Prototype;
use gridray_kernels::material::Rgba16;
use gridray_kernels::math::Float4;
use gridray_kernels::math::wide::Wide;
use gridray_kernels::mesh::{FitPrototype, MeasurePieces, PackPieces, Piece, Pieces, SamplePieces};
use gridray_kernels::query::{PrimitiveTree, ShapeIds, ShapeSources};
use gridray_kernels::shading::{Surfaces, TriangleShading};
use gridray_kernels::shapes::{self, Outlier, Shapes, Sphere, TriangleSource};
use gridray_kernels::slice::{Slice, SliceMut};
use gridray_kernels::trace::Accel;

use crate::accel::{
    DeviceGrid, GridBuilder, GridKind, GridOptions, GridPlan, Refiller, RenderSpace, SAMPLES,
    Survey, share_of_budget,
};
use crate::device::{Buffer, Device, DeviceError, Stream};
use crate::engine::shading::DeviceShading;
use crate::scene::Bounds;

/// Pieces that are packed together, in the order that [`Pieces`] needs.
#[derive(Default)]
pub struct Bundle {
    pub pieces: Vec<Piece<'static>>,
    pub pairs: u32,
    pub spheres: u32,
    pub shapes: u32,
}

impl Bundle {
    /// Adds a piece, of which `primitives` are packed. Triangles must come before any spheres.
    pub fn push(&mut self, piece: Piece<'static>, primitives: u32) {
        self.pieces.push(Piece {
            first_primitive: self.pairs + self.spheres,
            first_shape: self.shapes,
            ..piece
        });
        if piece.triangles.is_empty() {
            (self.spheres, self.shapes) = (
                self.spheres + primitives,
                self.shapes + piece.vertices.len(),
            );
        } else {
            (self.pairs, self.shapes) =
                (self.pairs + primitives, self.shapes + piece.triangles.len());
        }
    }
}

/// Where some shapes lie, and how large they are.
pub struct Extent {
    pub whole: Bounds,
    /// The same without the outliers.
    pub in_grid: Bounds,
    /// The boxes of some shapes that are no outliers.
    pub sample: Vec<Bounds>,
}

/// A bundle on a device. It refers to the meshes of its pieces, which must outlive it.
pub struct DevicePrototype {
    pieces: Buffer<Piece<'static>>,
    shapes: u32,
    extremes: Buffer<u64>,
    pub bounds: Bounds,
    space: RenderSpace,
    pair_rows: Buffer<Float4>,
    spheres: Buffer<Sphere>,
    outliers: Buffer<Outlier>,
    ids: Buffer<ShapeIds>,
    triangle_sources: Buffer<TriangleSource>,
    triangle_shading: Buffer<TriangleShading>,
    sphere_materials: Buffer<u32>,
    sphere_colors: Buffer<Rgba16>,
    grid: DeviceGrid,
    /// Present if its vertices move. Its space and its grid's layout are then known only on the device.
    refiller: Option<Refiller>,
}

impl DevicePrototype {
    /// It can be measured, but holds no shapes until it is packed.
    pub fn new(device: &Arc<dyn Device>, bundle: &Bundle) -> Result<Self, DeviceError> {
        let Bundle { pairs, spheres, .. } = *bundle;
        let has_colors = bundle.pieces.iter().any(|piece| !piece.colors.is_empty());
        let rows = u32::try_from(3 * pairs as usize)
            .map_err(|_| DeviceError::TooManyElements(3 * pairs as usize))?;
        Ok(Self {
            pieces: Buffer::from_slice(device, &bundle.pieces)?,
            shapes: bundle.shapes,
            extremes: Buffer::with_len(device, 6)?,
            bounds: Bounds::of_point([0.0; 3].into()),
            space: RenderSpace::around(None),
            pair_rows: Buffer::with_len(device, rows)?,
            spheres: Buffer::with_len(device, spheres)?,
            outliers: Buffer::empty(device),
            ids: Buffer::with_len(device, 2 * pairs + spheres)?,
            triangle_sources: Buffer::with_len(device, 2 * pairs)?,
            triangle_shading: Buffer::with_len(device, 2 * pairs)?,
            sphere_materials: Buffer::with_len(device, spheres)?,
            sphere_colors: Buffer::with_len(device, if has_colors { spheres } else { 0 })?,
            grid: DeviceGrid::unbuilt(device, GridKind::Nested),
            refiller: None,
        })
    }

    fn primitives(&self) -> u32 {
        self.pair_rows.len() / 3 + self.spheres.len()
    }

    fn measure_on(&mut self, stream: &dyn Stream) -> Result<(), DeviceError> {
        self.extremes.zero(stream)?;
        let pieces = Pieces {
            list: self.pieces.slice(),
            shapes: self.shapes,
        };
        stream.launch(
            &MeasurePieces {
                pieces,
                extremes: self.extremes.slice_mut(),
            },
            self.shapes.div_ceil(MeasurePieces::PER_THREAD),
        )
    }

    /// The extent of all shapes of its pieces, unless none is usable.
    pub fn measure(&mut self) -> Result<Option<Extent>, DeviceError> {
        let device = Arc::clone(self.pieces.device());
        self.measure_on(device.stream())?;
        // The device idles while the host looks at the sample, and only clouds of spheres need a full one.
        let samples = if self.pair_rows.is_empty() {
            SAMPLES
        } else {
            SAMPLES / 4
        };
        let mut boxes = Buffer::with_len(&device, self.shapes.min(samples))?;
        let (pieces, threads) = (
            Pieces {
                list: self.pieces.slice(),
                shapes: self.shapes,
            },
            boxes.len(),
        );
        device.launch(
            &SamplePieces {
                pieces,
                boxes: boxes.slice_mut(),
            },
            threads,
        )?;
        let bounds = |[min, max]: [Wide; 2]| Bounds {
            min: min.into(),
            max: max.into(),
        };
        let sample = boxes
            .to_vec()?
            .into_iter()
            .filter(|corners| !corners[0][0].is_nan())
            .map(bounds)
            .collect();
        let whole = MeasurePieces::decode(self.extremes.read(0)?).map(bounds);
        Ok(whole.map(|whole| Extent {
            whole,
            in_grid: whole,
            sample,
        }))
    }

    /// Packs shapes that stand still, and builds their grid. `all_shapes` are those of all prototypes.
    pub fn build(
        &mut self,
        extent: &Extent,
        outliers: &[Outlier],
        all_shapes: u64,
        builder: &mut GridBuilder,
    ) -> Result<(), DeviceError> {
        let device = Arc::clone(self.pieces.device());
        self.pack_still(extent)?;
        self.outliers.assign(outliers)?;
        let sample = extent
            .sample
            .iter()
            .map(|bounds| self.in_space(bounds))
            .collect();
        let survey = Survey::of_sample(
            sample,
            self.primitives(),
            [self.pair_rows.len() / 3, self.spheres.len()],
        );
        let shapes = u64::from(self.ids.len());
        let mut plan = GridPlan::of_survey(
            &survey,
            shapes,
            GridOptions {
                kind: None,
                memory: Some(share_of_budget(shapes, all_shapes)),
            },
        );
        let mut grid = DeviceGrid::unbuilt(&device, plan.kind);
        // A caller waits for this build. A third round would add a tenth to it, and save rays far less.
        plan.growth_rounds = 2;
        builder.build_to_fit(&self.shapes(), plan, &mut grid)?;
        self.grid = grid;
        Ok(())
    }

    /// Packs shapes that will move. Their grid is empty until [`DevicePrototype::refill`].
    pub fn make_deformable(&mut self, extent: Option<&Extent>) -> Result<(), DeviceError> {
        let nowhere = Extent {
            whole: self.bounds,
            in_grid: self.bounds,
            sample: Vec::new(),
        };
        self.pack_still(extent.unwrap_or(&nowhere))?;
        let (refiller, grid) = Refiller::new(
            self.pieces.device(),
            self.pair_rows.len() / 3,
            self.spheres.len(),
        )?;
        (self.refiller, self.grid) = (Some(refiller), grid);
        Ok(())
    }

    pub fn is_deformable(&self) -> bool {
        self.refiller.is_some()
    }

    fn pack_still(&mut self, extent: &Extent) -> Result<(), DeviceError> {
        let device = Arc::clone(self.pieces.device());
        (self.bounds, self.space) = (extent.whole, RenderSpace::around(Some(&extent.in_grid)));
        let space = Buffer::from_slice(&device, &[self.space.for_kernels()])?;
        self.pack(space.slice(), true, device.stream())
    }

    fn pack(
        &mut self,
        space: Slice<gridray_kernels::query::RenderSpace>,
        with_ids: bool,
        stream: &dyn Stream,
    ) -> Result<(), DeviceError> {
        let primitives = self.primitives();
        let step = PackPieces {
            pieces: Pieces {
                list: self.pieces.slice(),
                shapes: self.shapes,
            },
            space,
            pair_rows: self.pair_rows.slice_mut(),
            spheres: self.spheres.slice_mut(),
            ids: if with_ids {
                self.ids.slice_mut()
            } else {
                SliceMut::EMPTY
            },
            triangle_sources: self.triangle_sources.slice_mut(),
            triangle_shading: self.triangle_shading.slice_mut(),
            sphere_materials: self.sphere_materials.slice_mut(),
            sphere_colors: self.sphere_colors.slice_mut(),
        };
        stream.launch(&step, primitives)
    }

    /// Packs a deformable prototype's vertices anew, and refills its grid. Its record is `records[index]`.
    pub fn refill(
        &mut self,
        records: &mut Buffer<Prototype<'static>>,
        index: u32,
        stream: &dyn Stream,
    ) -> Result<(), DeviceError> {
        let address = records.address() + u64::from(index) * size_of::<Prototype>() as u64;
        // SAFETY: these are views of that one record, and no kernel gets more than one of them.
        let (record, changed, space) = unsafe {
            (
                Slice::from_address(address, 1),
                SliceMut::from_address(address, 1),
                Slice::from_address(address + offset_of!(Prototype, space) as u64, 1),
            )
        };
        let cells = self.refiller.as_ref().expect("it is deformable").cells;
        self.measure_on(stream)?;
        stream.launch(
            &FitPrototype {
                extremes: self.extremes.slice(),
                prototype: changed,
                cells,
            },
            1,
        )?;
        self.pack(space, false, stream)?;
        self.refiller.as_mut().expect("it is deformable").fill(
            (record, changed),
            &mut self.grid,
            stream,
        )
    }

    fn in_space(&self, bounds: &Bounds) -> shapes::Bounds {
        shapes::Bounds {
            min: self.space.point(bounds.min),
            max: self.space.point(bounds.max),
        }
    }

    fn shapes(&self) -> Shapes<'_> {
        Shapes::new(
            self.pair_rows.slice(),
            self.triangle_sources.slice(),
            self.spheres.slice(),
            Slice::from_slice(&[]),
            self.outliers.slice(),
        )
    }

    /// It as kernels see it, with the materials of `shading`.
    pub fn view<'a>(&'a self, shading: &'a DeviceShading) -> Prototype<'a> {
        let surfaces = Surfaces {
            triangles: self.triangle_shading.slice(),
            normals: Slice::from_slice(&[]),
            round_materials: self.sphere_materials.slice(),
        };
        let mut scene = shading.view(
            0,
            Accel {
                grid: self.grid.view(),
                shapes: self.shapes(),
            },
            surfaces,
        );
        scene.appearance.sphere_colors = self.sphere_colors.slice();
        Prototype {
            scene,
            sources: ShapeSources {
                ids: self.ids.slice(),
                triangle_normals: Slice::from_slice(&[]),
                sphere_centers: Slice::from_slice(&[]),
                copies: Slice::from_slice(&[]),
            },
            space: self.space.for_kernels(),
            bounds: self.in_space(&self.bounds),
            tree: PrimitiveTree::none(),
        }
    }

    pub fn bytes(&self) -> u64 {
        let shapes = self.pair_rows.bytes()
            + self.spheres.bytes()
            + self.ids.bytes()
            + self.triangle_sources.bytes();
        let surfaces = self.triangle_shading.bytes()
            + self.sphere_materials.bytes()
            + self.sphere_colors.bytes();
        shapes
            + surfaces
            + self.grid.summary().bytes
            + self.refiller.as_ref().map_or(0, Refiller::bytes)
    }
}
