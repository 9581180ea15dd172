//! A caller's mesh or spheres, copied to a device and checked there.

use std::sync::Arc;

use gridray_kernels::math::wide::Affine;
use gridray_kernels::mesh::{
    CollectPairs, CopyFaces, CopyVertices, OfferEdges, Pairing, Piece, ProposePairs, Vertex,
};
use gridray_kernels::query::StridedArray;
use gridray_kernels::shapes::TriangleSource;
use gridray_kernels::slice::SliceMut;

use crate::device::{Array, Buffer, Device, DeviceError};
use crate::engine::arguments::{Argument, QueryError, Readable, Values, refuse, shown};
use crate::scene::limits::MAX_PRIMITIVES;

/// It never changes. Nothing in it is welded, reordered or left out.
pub struct DeviceMesh {
    /// The corners, or the spheres.
    pub vertices: Buffer<Vertex>,
    pub triangles: Buffer<[u32; 3]>,
    pub pairs: Buffer<[TriangleSource; 2]>,
    /// The spheres' colours as positions, if they have any.
    pub colors: Buffer<Vertex>,
    pub has_quads: bool,
    pub is_spheres: bool,
}

/// After so many rounds, nearly all triangles that can have a partner have one.
const PAIRING_ROUNDS: u32 = 4;

impl DeviceMesh {
    /// It has finished with the arrays when it returns.
    pub fn of_faces(
        device: &Arc<dyn Device>,
        vertices: Array,
        faces: Array,
    ) -> Result<Self, QueryError> {
        let has_quads = match *faces.shape() {
            [_, corners @ (3 | 4)] => corners == 4,
            _ => {
                return refuse(format!(
                    "faces must have the shape (N, 3) or (N, 4), not {}",
                    shown(faces.shape())
                ));
            }
        };
        let faces = Argument::integers("faces", faces, if has_quads { &[4] } else { &[3] });
        let count = faces.rows()?;
        let triangles = within_limit("faces", count << u32::from(has_quads))?;
        let vertices = copy_vertices(
            device,
            Argument::floats("vertices", vertices, &[3]),
            Values::All(0.0),
        )?;
        let mut mesh = Self {
            has_quads,
            triangles: Buffer::with_len(device, triangles)?,
            ..Self::of_vertices(vertices)
        };

        let (faces, mut wrong) = (
            Readable::new([faces], &[count], device)?,
            Buffer::zeroed(device, 1)?,
        );
        let step = CopyFaces {
            faces: faces.arrays[0],
            are_quads: has_quads,
            vertices: mesh.vertices.slice(),
            triangles: mesh.triangles.slice_mut(),
            wrong: wrong.slice_mut(),
        };
        device.launch(&step, count as u32)?;
        if let [wrong @ (1..)] = wrong.read(0)? {
            return refuse(format!(
                "row {} of faces has an index that is negative or not below {}, the number of vertices",
                !wrong,
                mesh.vertices.len()
            ));
        }
        mesh.pair_up()?;
        Ok(mesh)
    }

    pub fn of_spheres(
        device: &Arc<dyn Device>,
        centers: Array,
        radii: Values,
        colors: Option<Array>,
    ) -> Result<Self, QueryError> {
        if matches!(radii, Values::All(radius) if radius.is_nan()) {
            return refuse("radii must be a number, not NaN");
        }
        let vertices = copy_vertices(device, Argument::floats("centers", centers, &[3]), radii)?;
        let mut spheres = Self {
            is_spheres: true,
            ..Self::of_vertices(vertices)
        };
        if let Some(colors) = colors {
            let (count, shape) = (spheres.vertices.len() as usize, shown(colors.shape()));
            let Some(colors) = colors
                .broadcast_to(&[count, 3])
                .filter(|_| colors.shape().last() == Some(&3))
            else {
                return refuse(format!(
                    "colors must have the shape ({count}, 3) or (3,), not {shape}"
                ));
            };
            spheres.colors = copy_vertices(
                device,
                Argument::floats("colors", colors, &[3]),
                Values::All(0.0),
            )?;
            let is_wrong = |color: &Vertex| {
                !color
                    .position
                    .iter()
                    .all(|share| (0.0..=1.0).contains(share))
            };
            if let Some(row) = spheres.colors.to_vec()?.iter().position(is_wrong) {
                return refuse(format!("row {row} of colors is not from 0 to 1"));
            }
        }
        Ok(spheres)
    }

    fn of_vertices(vertices: Buffer<Vertex>) -> Self {
        let device = Arc::clone(vertices.device());
        Self {
            vertices,
            triangles: Buffer::empty(&device),
            pairs: Buffer::empty(&device),
            colors: Buffer::empty(&device),
            has_quads: false,
            is_spheres: false,
        }
    }

    fn pair_up(&mut self) -> Result<(), DeviceError> {
        let (device, count) = (self.vertices.device(), self.triangles.len());
        let (mut proposals, mut are_free) = (
            Buffer::zeroed(device, count)?,
            Buffer::with_len(device, count)?,
        );
        // The table's length decides which edges collide, so it must not depend on the device.
        let mut edges = Buffer::with_len(device, (count.min(1 << 28) * 6).next_power_of_two())?;
        let mut pairing = Pairing {
            vertices: self.vertices.slice(),
            triangles: self.triangles.slice(),
            proposals: proposals.slice_mut(),
            are_free: are_free.slice_mut(),
            edges: SliceMut::EMPTY,
            round: 0,
        };
        for round in 0..PAIRING_ROUNDS {
            edges.zero(device.stream())?;
            let pairing = Pairing {
                edges: edges.slice_mut(),
                round,
                ..pairing
            };
            device.launch(&OfferEdges { pairing }, count)?;
            device.launch(&ProposePairs { pairing }, count)?;
        }
        pairing.round = PAIRING_ROUNDS;
        let mut found = Buffer::zeroed(device, 1)?;
        self.pairs.prepare(count)?;
        let collect = CollectPairs {
            pairing,
            pairs: self.pairs.slice_mut(),
            count: found.slice_mut(),
        };
        device.launch(&collect, count.div_ceil(CollectPairs::PER_THREAD))?;
        self.pairs.resize(found.read::<1>(0)?[0])
    }

    /// The same mesh for another device.
    pub fn copy_to(&self, device: &Arc<dyn Device>) -> Result<Self, DeviceError> {
        Ok(Self {
            vertices: Buffer::from_slice(device, &self.vertices.to_vec()?)?,
            triangles: Buffer::from_slice(device, &self.triangles.to_vec()?)?,
            pairs: Buffer::from_slice(device, &self.pairs.to_vec()?)?,
            colors: Buffer::from_slice(device, &self.colors.to_vec()?)?,
            ..*self
        })
    }

    /// Its triangles or spheres.
    pub fn shapes(&self) -> u32 {
        if self.is_spheres {
            self.vertices.len()
        } else {
            self.triangles.len()
        }
    }

    /// Its pairs of triangles, or its spheres.
    pub fn primitives(&self) -> u32 {
        if self.is_spheres {
            self.vertices.len()
        } else {
            self.pairs.len()
        }
    }

    pub fn bytes(&self) -> u64 {
        self.vertices.bytes() + self.triangles.bytes() + self.pairs.bytes() + self.colors.bytes()
    }

    /// All of it where it stands, as the first of some pieces.
    ///
    /// # Safety
    /// No kernel reads the piece after the mesh has been dropped.
    pub unsafe fn piece<'a>(&self) -> Piece<'a> {
        // SAFETY: the caller's promise.
        unsafe {
            Piece {
                pose: Affine::IDENTITY,
                vertices: self.vertices.stored(),
                triangles: self.triangles.stored(),
                pairs: self.pairs.stored(),
                colors: self.colors.stored(),
                scale: 1.0,
                first_primitive: 0,
                first_shape: 0,
                instance: 0,
                material: 0,
                has_quads: self.has_quads,
                is_mirrored: false,
            }
        }
    }
}

/// The step that gives `vertices` new positions. Those that are not finite hide their shapes.
pub fn move_vertices<'a>(
    positions: StridedArray<'a>,
    vertices: &'a mut Buffer<Vertex>,
) -> CopyVertices<'a> {
    CopyVertices {
        positions,
        radii: StridedArray::constant(f64::NAN),
        vertices: vertices.slice_mut(),
        wrong: SliceMut::EMPTY,
    }
}

fn within_limit(name: &str, count: usize) -> Result<u32, QueryError> {
    match count <= MAX_PRIMITIVES {
        true => Ok(count as u32),
        false => refuse(format!(
            "{name} make {count} items, and the limit is {MAX_PRIMITIVES}"
        )),
    }
}

fn copy_vertices(
    device: &Arc<dyn Device>,
    positions: Argument,
    radii: Values,
) -> Result<Buffer<Vertex>, QueryError> {
    let (name, count) = (
        positions.name,
        within_limit(positions.name, positions.rows()?)?,
    );
    let arrays = Readable::new(
        [positions, Argument::floats("radii", radii, &[])],
        &[count as usize],
        device,
    )?;
    let (mut vertices, mut wrong) = (Buffer::with_len(device, count)?, Buffer::zeroed(device, 1)?);
    let [positions, radii] = arrays.arrays;
    device.launch(
        &CopyVertices {
            positions,
            radii,
            vertices: vertices.slice_mut(),
            wrong: wrong.slice_mut(),
        },
        count,
    )?;
    let [wrong @ (1..)] = wrong.read(0)? else {
        return Ok(vertices);
    };
    let (row, limit) = (!wrong, Vertex::LIMIT);
    let [Vertex { position, radius }] = vertices.read(row)?;
    match (Vertex {
        position,
        radius: 0.0,
    })
    .is_usable()
    {
        true => refuse(format!(
            "row {row} of radii is {radius}, but must be from 0 to {limit:e}"
        )),
        false => refuse(format!(
            "row {row} of {name} is {position:?}, but must be finite and within ±{limit:e}"
        )),
    }
}
