//! The names of residues.

const WATER: &str = "HOH DOD WAT H2O D2O SOL TIP TIP3 TIP4 TIP5 TP3 TP4 TP5 T3P T4P T4E T5P SPC \
    SPCE OPC OPC3 SWM4 SWM6";
const POLYMER: &str = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP \
    TYR VAL MSE SEC PYL A C G U DA DC DG DT";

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
