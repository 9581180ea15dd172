//! The names of residues.

const WATER: &str = "HOH DOD WAT H2O D2O SOL TIP TIP3 TIP4 TIP5 TP3 TP4 TP5 T3P T4P T4E T5P SPC \
    SPCE OPC OPC3 SWM4 SWM6";
const POLYMER: &str = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP \
    TYR VAL MSE SEC PYL A C G U DA DC DG DT";

/// The protonation states, caps and common variants of amino acids, as force fields name them.
const AMINO_ACIDS: &str = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP \
    TYR VAL MSE SEC PYL HYP ORN DAB PGLU ASX GLX ACE NME NH2 HID HIE HIP HSD HSE HSP CYX CYM ASH GLH \
    LYN ARGN ASN1 ASPH ASPP CYS1 CYS2 CYSH GLUH GLUP HIS1 HIS2 HISA HISB HISD HISE HISH LYSH LYSN";
const NUCLEOTIDES: &str = "A C G U T I DA DC DG DT DU DI RA RC RG RU ADE CYT GUA THY URA";

/// What a residue is, as selections tell them apart.
#[derive(Clone, Copy, PartialEq)]
pub enum ResidueClass {
    Protein,
    Nucleic,
    Water,
    /// Any other residue of one atom.
    Ion,
    /// Any other at all.
    Ligand,
}

impl ResidueClass {
    /// What a name tells. `are_beads` is whether the particles are no atoms.
    pub fn of_name(name: &str, are_beads: bool) -> Self {
        if is_amino_acid(name) {
            Self::Protein
        } else if is_nucleotide(name) {
            Self::Nucleic
        } else if is_water(name.as_bytes()) || (are_beads && is_coarse_water(name.as_bytes())) {
            Self::Water
        } else {
            Self::Ligand
        }
    }

    pub fn is_polymer(self) -> bool {
        matches!(self, Self::Protein | Self::Nucleic)
    }
}

/// Amber marks the ends of a chain, as in `NALA` and `CALA`.
pub fn is_amino_acid(name: &str) -> bool {
    let inner = name.strip_prefix(['N', 'C']).filter(|_| name.len() == 4);
    [name]
        .into_iter()
        .chain(inner)
        .any(|it| is_among(it.as_bytes(), AMINO_ACIDS))
}

/// Amber marks the ends of a chain, as in `DA5` and `DA3`.
pub fn is_nucleotide(name: &str) -> bool {
    is_among(
        name.strip_suffix(['3', '5']).unwrap_or(name).as_bytes(),
        NUCLEOTIDES,
    )
}

/// Whether `name` is one of the words of `list`.
pub fn is_among(name: &[u8], list: &str) -> bool {
    list.split(' ').any(|known| known.as_bytes() == name)
}

pub fn is_water(name: &[u8]) -> bool {
    is_among(&name.to_ascii_uppercase(), WATER)
}

/// Whether this is the water of the Martini force field. Among atoms, `W` is tungsten.
pub fn is_coarse_water(name: &[u8]) -> bool {
    is_among(name, "W WF WN PW SW TW")
}

/// Whether this is a standard amino acid or nucleotide.
pub fn is_polymer(name: &[u8]) -> bool {
    is_among(name, POLYMER)
}
