//! XTC's packing of coordinates. An atom is three whole numbers within the frame's bounds, and
//! may be followed by a run of atoms that are each a small step from the one before.

/// The fewest bits that a small step has.
const FEWEST_SMALL_BITS: i64 = 9;
/// For each number of bits from there on, the values that a step can take along one axis. They are
/// about the cube roots of the powers of two, with slips that are now part of the format.
const SMALL_SIZES: [u32; 64] = [
    8, 10, 12, 16, 20, 25, 32, 40, 50, 64, 80, 101, 128, 161, 203, 256, 322, 406, 512, 645, 812,
    1024, 1290, 1625, 2048, 2580, 3250, 4096, 5060, 6501, 8192, 10321, 13003, 16384, 20642, 26007,
    32768, 41285, 52015, 65536, 82570, 104031, 131072, 165140, 208063, 262144, 330280, 416127,
    524287, 660561, 832255, 1048576, 1321122, 1664510, 2097152, 2642245, 3329021, 4194304, 5284491,
    6658042, 8388607, 10568983, 13316085, 16777216,
];
/// With more values than this along any axis, the three are stored apart.
const LARGEST_JOINED_SIZE: u64 = 0xFF_FFFF;

/// What a frame's header says.
pub struct Packing {
    pub least: [i64; 3],
    pub most: [i64; 3],
    pub small_bits: i64,
    /// The length that 1 stands for.
    pub step: f64,
}

impl Packing {
    /// `None` if the bytes do not hold exactly `atoms` within the bounds.
    pub fn unpack(&self, bytes: &[u8], atoms: usize) -> Option<Vec<[f32; 3]>> {
        let size = |axis: usize| u64::try_from(self.most[axis] - self.least[axis]).ok();
        let sizes = [size(0)? + 1, size(1)? + 1, size(2)? + 1];
        let are_joined = sizes.iter().all(|&size| size <= LARGEST_JOINED_SIZE);
        let joined_bits = sizes.map(u128::from).iter().product::<u128>().ilog2() + 1;

        let mut bits = Bits::new(bytes);
        let mut positions = Vec::with_capacity(atoms.min(8 * bytes.len()));
        let (mut run, mut small_bits) = (0, self.small_bits);
        while positions.len() < atoms {
            let offsets = if are_joined {
                bits.triple(joined_bits, sizes)?
            } else {
                let mut alone = |axis: usize| bits.take(sizes[axis].ilog2() + 1).map(|x| x as i64);
                [alone(0)?, alone(1)?, alone(2)?]
            };
            let mut atom: [i64; 3] = std::array::from_fn(|axis| self.least[axis] + offsets[axis]);
            let first = positions.len();
            positions.push(self.position(atom)?);

            // Without the flag, the run is as long as the last one.
            let mut change = 0;
            if bits.take(1)? == 1 {
                let code = bits.take(5)? as i64;
                (run, change) = (code / 3, code % 3 - 1);
            }
            for _ in 0..run {
                let size =
                    *SMALL_SIZES.get(usize::try_from(small_bits - FEWEST_SMALL_BITS).ok()?)?;
                let steps = bits.triple(small_bits as u32, [size.into(); 3])?;
                atom = std::array::from_fn(|axis| atom[axis] + steps[axis] - i64::from(size / 2));
                positions.push(self.position(atom)?);
            }
            if run > 0 {
                // A water's oxygen is stored between its hydrogens, which makes both steps short.
                positions.swap(first, first + 1);
            }
            small_bits += change;
        }
        (positions.len() == atoms).then_some(positions)
    }

    #[inline]
    fn position(&self, atom: [i64; 3]) -> Option<[f32; 3]> {
        let is_within = |axis: usize| (self.least[axis]..=self.most[axis]).contains(&atom[axis]);
        (0..3)
            .all(is_within)
            .then(|| atom.map(|steps| (steps as f64 * self.step) as f32))
    }
}

/// A stream of bits, each byte's highest first.
struct Bits<'a> {
    bytes: std::slice::Iter<'a, u8>,
    held: u64,
    held_count: u32,
}

impl<'a> Bits<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes: bytes.iter(),
            held: 0,
            held_count: 0,
        }
    }

    /// A number of at most 56 bits.
    #[inline]
    fn take(&mut self, count: u32) -> Option<u64> {
        while self.held_count < count {
            self.held = self.held << 8 | u64::from(*self.bytes.next()?);
            self.held_count += 8;
        }
        self.held_count -= count;
        Some(self.held >> self.held_count & ((1 << count) - 1))
    }

    /// The three digits, in the bases `sizes`, of a number that is stored lowest byte first.
    #[inline]
    fn triple(&mut self, count: u32, sizes: [u64; 3]) -> Option<[i64; 3]> {
        let mut number = 0;
        for shift in (0..count).step_by(8) {
            number |= u128::from(self.take((count - shift).min(8))?) << shift;
        }
        let [_, middle, last] = sizes.map(u128::from);
        let rest = number / last;
        Some([rest / middle, rest % middle, number % last].map(|digit| digit as i64))
    }
}
