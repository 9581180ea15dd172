//! What the name of a column says, whatever its case, units and punctuation.

/// Words that may stand before or after the name of an axis.
const QUALIFIERS: &str = "pos position positions point points pt coord coords coordinate \
    coordinates loc location center centre centroid global world local utm gps decimal";
const UNITS: &str = "m mm cm km um µm μm nm ft feet meter meters metre metres px pixel pixels \
    deg degree degrees dd wgs84";

/// The names of x and y, best first. ParaView numbers the parts of a vector from 0.
const PLANES: [[&str; 2]; 5] = [
    ["x", "y"],
    ["easting eastings east", "northing northings north"],
    [LONGITUDE, LATITUDE],
    [
        "points0 coordinates0 position0 pos0",
        "points1 coordinates1 position1 pos1",
    ],
    ["e", "n"],
];
const LONGITUDE: &str = "longitude lon long lng";
const LATITUDE: &str = "latitude lat";
const HEIGHTS: &str =
    "z points2 coordinates2 position2 pos2 elevation elev ele altitude alt height h level rl up";
const COLORS: [[&str; 3]; 4] = [
    ["red", "green", "blue"],
    ["r", "g", "b"],
    ["rf", "gf", "bf"],
    ["0", "1", "2"],
];
const INDICES: &str = "unnamed0 index idx id no nr num number row point pt pointid pointno \
    pointnumber ptid pid fid objectid name label";

/// A name in lower case, with only its letters and digits, and without what it has in brackets.
pub fn key(name: &str) -> String {
    let name = name.to_lowercase();
    let (before, bracketed) = name.split_once(['(', '[']).unwrap_or((&name, ""));
    // An index in brackets is a part of the name, as in `pos[0]`.
    let index = bracketed
        .strip_suffix([')', ']'])
        .filter(|it| matches!(*it, "0" | "1" | "2"));
    let characters = before.chars().chain(index.unwrap_or_default().chars());
    characters.filter(|c| c.is_alphanumeric()).collect()
}

/// Whether a key is `word`, perhaps with a qualifier on either side and then a unit.
fn means(key: &str, word: &str) -> bool {
    let qualifiers = || QUALIFIERS.split(' ').chain([""]);
    let is_unit = |rest: &str| rest.is_empty() || UNITS.split(' ').any(|unit| unit == rest);
    let is_ending = |rest: &str| {
        qualifiers()
            .filter_map(|it| rest.strip_prefix(it))
            .any(is_unit)
    };
    key.contains(word)
        && (qualifiers().filter_map(|it| key.strip_prefix(it)?.strip_prefix(word))).any(is_ending)
}

/// The column for the first of some `words` that has one. A bare name beats a qualified one.
fn find(keys: &[String], words: &str) -> Option<usize> {
    words.split(' ').find_map(|word| {
        let bare = keys.iter().position(|key| key == word);
        bare.or_else(|| keys.iter().position(|key| means(key, word)))
    })
}

/// The columns of x and y.
pub fn plane(keys: &[String]) -> Option<[usize; 2]> {
    (PLANES.iter()).find_map(|[x, y]| Some([find(keys, x)?, find(keys, y)?]))
}

/// The column of z.
pub fn height(keys: &[String]) -> Option<usize> {
    find(keys, HEIGHTS)
}

/// The places of the longitude and the latitude among some columns.
pub fn geographic(keys: &[String]) -> Option<[usize; 2]> {
    Some([find(keys, LONGITUDE)?, find(keys, LATITUDE)?])
}

/// The metres in the unit that the name of a height ends in.
pub fn metres_per_unit(name: &str) -> f64 {
    let name = name.to_lowercase();
    match name
        .split(|c: char| !c.is_alphabetic())
        .rfind(|it| !it.is_empty())
    {
        Some("km") => 1000.0,
        Some("ft" | "feet") => 0.3048,
        _ => 1.0,
    }
}

/// The columns of red, green and blue.
pub fn channels(keys: &[String]) -> Option<[usize; 3]> {
    let prefixes = ["", "color", "colour", "colors", "rgb", "rgba", "diffuse"];
    let mut spellings = (prefixes.iter())
        .flat_map(|prefix| COLORS.map(|names| names.map(|name| format!("{prefix}{name}"))));
    spellings.find_map(|names| {
        let [red, green, blue] = names
            .each_ref()
            .map(|name| keys.iter().position(|key| key == name));
        // Bare numbers are the names of columns that have none.
        Some([red?, green?, blue?]).filter(|_| names[0] != "0")
    })
}

/// Whether a column only numbers or names the rows. pandas and R leave its name empty.
pub fn is_index(key: &str) -> bool {
    key.is_empty() || INDICES.split(' ').any(|index| index == key)
}
