//! The chemical elements.

/// Symbol, colour, van der Waals radius and covalent radius, both in picometres.
///
/// The colours are Jmol's. Van der Waals radii are from Bondi (1964) and Mantina et al. (2009), or
/// else 200; covalent radii are from Cordero et al. (2008), or else 160.
#[rustfmt::skip]
static TABLE: [(&str, u32, u16, u16); 118] = [
    ("H", 0xFFFFFF, 120, 31), ("He", 0xD9FFFF, 140, 28), ("Li", 0xCC80FF, 182, 128),
    ("Be", 0xC2FF00, 153, 96), ("B", 0xFFB5B5, 192, 84), ("C", 0x909090, 170, 76),
    ("N", 0x3050F8, 155, 71), ("O", 0xFF0D0D, 152, 66), ("F", 0x90E050, 147, 57),
    ("Ne", 0xB3E3F5, 154, 58), ("Na", 0xAB5CF2, 227, 166), ("Mg", 0x8AFF00, 173, 141),
    ("Al", 0xBFA6A6, 184, 121), ("Si", 0xF0C8A0, 210, 111), ("P", 0xFF8000, 180, 107),
    ("S", 0xFFFF30, 180, 105), ("Cl", 0x1FF01F, 175, 102), ("Ar", 0x80D1E3, 188, 106),
    ("K", 0x8F40D4, 275, 203), ("Ca", 0x3DFF00, 231, 176), ("Sc", 0xE6E6E6, 200, 170),
    ("Ti", 0xBFC2C7, 200, 160), ("V", 0xA6A6AB, 200, 153), ("Cr", 0x8A99C7, 200, 139),
    ("Mn", 0x9C7AC7, 200, 139), ("Fe", 0xE06633, 200, 132), ("Co", 0xF090A0, 200, 126),
    ("Ni", 0x50D050, 163, 124), ("Cu", 0xC88033, 140, 132), ("Zn", 0x7D80B0, 139, 122),
    ("Ga", 0xC28F8F, 187, 122), ("Ge", 0x668F8F, 211, 120), ("As", 0xBD80E3, 185, 119),
    ("Se", 0xFFA100, 190, 120), ("Br", 0xA62929, 185, 120), ("Kr", 0x5CB8D1, 202, 116),
    ("Rb", 0x702EB0, 303, 220), ("Sr", 0x00FF00, 249, 195), ("Y", 0x94FFFF, 200, 190),
    ("Zr", 0x94E0E0, 200, 175), ("Nb", 0x73C2C9, 200, 164), ("Mo", 0x54B5B5, 200, 154),
    ("Tc", 0x3B9E9E, 200, 147), ("Ru", 0x248F8F, 200, 146), ("Rh", 0x0A7D8C, 200, 142),
    ("Pd", 0x006985, 163, 139), ("Ag", 0xC0C0C0, 172, 145), ("Cd", 0xFFD98F, 158, 144),
    ("In", 0xA67573, 193, 142), ("Sn", 0x668080, 217, 139), ("Sb", 0x9E63B5, 206, 139),
    ("Te", 0xD47A00, 206, 138), ("I", 0x940094, 198, 139), ("Xe", 0x429EB0, 216, 140),
    ("Cs", 0x57178F, 343, 244), ("Ba", 0x00C900, 268, 215), ("La", 0x70D4FF, 200, 207),
    ("Ce", 0xFFFFC7, 200, 204), ("Pr", 0xD9FFC7, 200, 203), ("Nd", 0xC7FFC7, 200, 201),
    ("Pm", 0xA3FFC7, 200, 199), ("Sm", 0x8FFFC7, 200, 198), ("Eu", 0x61FFC7, 200, 198),
    ("Gd", 0x45FFC7, 200, 196), ("Tb", 0x30FFC7, 200, 194), ("Dy", 0x1FFFC7, 200, 192),
    ("Ho", 0x00FF9C, 200, 192), ("Er", 0x00E675, 200, 189), ("Tm", 0x00D452, 200, 190),
    ("Yb", 0x00BF38, 200, 187), ("Lu", 0x00AB24, 200, 187), ("Hf", 0x4DC2FF, 200, 175),
    ("Ta", 0x4DA6FF, 200, 170), ("W", 0x2194D6, 200, 162), ("Re", 0x267DAB, 200, 151),
    ("Os", 0x266696, 200, 144), ("Ir", 0x175487, 200, 141), ("Pt", 0xD0D0E0, 175, 136),
    ("Au", 0xFFD123, 166, 136), ("Hg", 0xB8B8D0, 155, 132), ("Tl", 0xA6544D, 196, 145),
    ("Pb", 0x575961, 202, 146), ("Bi", 0x9E4FB5, 207, 148), ("Po", 0xAB5C00, 197, 140),
    ("At", 0x754F45, 202, 150), ("Rn", 0x428296, 220, 150), ("Fr", 0x420066, 348, 260),
    ("Ra", 0x007D00, 283, 221), ("Ac", 0x70ABFA, 200, 215), ("Th", 0x00BAFF, 200, 206),
    ("Pa", 0x00A1FF, 200, 200), ("U", 0x008FFF, 186, 196), ("Np", 0x0080FF, 200, 190),
    ("Pu", 0x006BFF, 200, 187), ("Am", 0x545CF2, 200, 180), ("Cm", 0x785CE3, 200, 169),
    ("Bk", 0x8A4FE3, 200, 160), ("Cf", 0xA136D4, 200, 160), ("Es", 0xB31FD4, 200, 160),
    ("Fm", 0xB31FBA, 200, 160), ("Md", 0xB30DA6, 200, 160), ("No", 0xBD0D87, 200, 160),
    ("Lr", 0xC70066, 200, 160), ("Rf", 0xCC0059, 200, 160), ("Db", 0xCC0059, 200, 160),
    ("Sg", 0xCC0059, 200, 160), ("Bh", 0xCC0059, 200, 160), ("Hs", 0xCC0059, 200, 160),
    ("Mt", 0xCC0059, 200, 160), ("Ds", 0xCC0059, 200, 160), ("Rg", 0xCC0059, 200, 160),
    ("Cn", 0xCC0059, 200, 160), ("Nh", 0xCC0059, 200, 160), ("Fl", 0xCC0059, 200, 160),
    ("Mc", 0xCC0059, 200, 160), ("Lv", 0xCC0059, 200, 160), ("Ts", 0xCC0059, 200, 160),
    ("Og", 0xCC0059, 200, 160),
];

/// The standard atomic weights up to plutonium, or else the mass of the most stable isotope.
#[rustfmt::skip]
static MASSES: [f32; 94] = [
    1.008, 4.003, 6.940, 9.012, 10.810, 12.011, 14.007, 15.999, 18.998, 20.180, 22.990, 24.305,
    26.982, 28.085, 30.974, 32.060, 35.450, 39.948, 39.098, 40.078, 44.956, 47.867, 50.941, 51.996,
    54.938, 55.845, 58.933, 58.693, 63.546, 65.380, 69.723, 72.630, 74.922, 78.971, 79.904, 83.798,
    85.468, 87.620, 88.906, 91.224, 92.906, 95.950, 97.907, 101.070, 102.906, 106.420, 107.868,
    112.414, 114.818, 118.710, 121.760, 127.600, 126.904, 131.293, 132.905, 137.327, 138.905,
    140.116, 140.908, 144.242, 144.913, 150.360, 151.964, 157.250, 158.925, 162.500, 164.930,
    167.259, 168.934, 173.054, 174.967, 178.490, 180.948, 183.840, 186.207, 190.230, 192.217,
    195.084, 196.967, 200.592, 204.380, 207.200, 208.980, 208.982, 209.987, 222.018, 223.020,
    226.025, 227.028, 232.038, 231.036, 238.029, 237.048, 244.064,
];

/// An index into the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element(usize);

impl Element {
    pub const HYDROGEN: Self = Self(0);
    pub const CARBON: Self = Self(5);

    /// In any letter case. Deuterium and tritium are hydrogen.
    pub fn from_symbol(symbol: &[u8]) -> Option<Self> {
        match symbol {
            [] => return None,
            b"D" | b"T" => return Some(Self(0)),
            _ => {}
        }
        let is_it = |row: &(&str, _, _, _)| row.0.as_bytes().eq_ignore_ascii_case(symbol);
        TABLE.iter().position(is_it).map(Self)
    }

    /// From an atomic number as text, which may be `8` or `8.0`.
    pub fn from_number(text: &[u8]) -> Option<Self> {
        let number: f64 = fast_float2::parse(text).ok()?;
        let is_atomic = number.fract() == 0.0 && (1.0..=TABLE.len() as f64).contains(&number);
        is_atomic.then(|| Self(number as usize - 1))
    }

    /// The element of a mass in daltons. The CH₂ of a united-atom force field is no nitrogen.
    pub fn from_mass(mass: f64) -> Option<Self> {
        let is_it = |&known: &f32| (f64::from(known) - mass).abs() <= 0.011 + 2e-4 * mass;
        MASSES.iter().position(is_it).map(Self)
    }

    /// Metalloids are no metals.
    pub fn is_metal(self) -> bool {
        !matches!(self.0 + 1, 1 | 2 | 5..=10 | 14..=18 | 32..=36 | 51..=54 | 85 | 86)
    }

    pub fn is_noble_gas(self) -> bool {
        matches!(self.0 + 1, 2 | 10 | 18 | 36 | 54 | 86)
    }

    /// Whether this is californium or beyond, of which hardly any structure is known.
    pub fn is_synthetic(self) -> bool {
        self.0 + 1 >= 98
    }

    pub fn symbol(self) -> &'static str {
        TABLE[self.0].0
    }

    /// In sRGB, as 0xRRGGBB.
    pub fn color(self) -> u32 {
        TABLE[self.0].1
    }

    /// In ångströms.
    pub fn van_der_waals_radius(self) -> f64 {
        f64::from(TABLE[self.0].2) / 100.0
    }

    /// In ångströms.
    pub fn covalent_radius(self) -> f64 {
        f64::from(TABLE[self.0].3) / 100.0
    }
}
