//! Symmetry operations, and the space groups that they make.

use nalgebra::{Matrix3, Vector3};

/// The settings of the space groups, in the order of the International Tables. Each line has a number,
/// a Hermann-Mauguin symbol, a Hall symbol and generators, with `|` between them.
const SPACE_GROUPS: &str = include_str!("space_groups.txt");
/// The groups whose symbols got an `e` in 1992, with those that they had before.
const RENAMED: [(&str, &str); 5] = [
    ("aem2", "abm2"),
    ("aea2", "aba2"),
    ("cmce", "cmca"),
    ("cmme", "cmma"),
    ("ccce", "ccca"),
];

/// A map of fractional coordinates.
#[derive(Clone, Copy)]
pub struct Operation {
    rotation: Matrix3<f64>,
    shift: Vector3<f64>,
}

impl Operation {
    pub const IDENTITY: Self = Self {
        rotation: Matrix3::new(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0),
        shift: Vector3::new(0.0, 0.0, 0.0),
    };

    pub fn apply(&self, fractions: Vector3<f64>) -> Vector3<f64> {
        self.rotation * fractions + self.shift
    }

    /// Whether the two differ by whole cells at most.
    fn is_equivalent(&self, other: &Self) -> bool {
        self.rotation == other.rotation
            && (self.shift - other.shift)
                .iter()
                .all(|it| (it - it.round()).abs() < 1e-6)
    }
}

/// Reads an operation such as `-y, x-y, z+1/3`.
pub fn operation(text: &[u8]) -> Option<Operation> {
    let text = str::from_utf8(text)
        .ok()?
        .to_ascii_lowercase()
        .replace(char::is_whitespace, "");
    let rows: [&str; 3] = Vec::from_iter(text.split(',')).try_into().ok()?;
    let mut operation = Operation {
        rotation: Matrix3::zeros(),
        shift: Vector3::zeros(),
    };
    for (row, sum) in rows.into_iter().enumerate() {
        for term in sum
            .replace('-', "+-")
            .split('+')
            .filter(|term| !term.is_empty())
        {
            let axis = ['x', 'y', 'z']
                .iter()
                .position(|&letter| term.ends_with(letter));
            let factor =
                match term[..term.len() - usize::from(axis.is_some())].trim_end_matches('*') {
                    "" if axis.is_some() => 1.0,
                    "-" if axis.is_some() => -1.0,
                    number => {
                        let (above, below) = number.split_once('/').unwrap_or((number, "1"));
                        above.parse::<f64>().ok()? / below.parse::<f64>().ok()?
                    }
                };
            *axis.map_or(&mut operation.shift[row], |axis| {
                &mut operation.rotation[(row, axis)]
            }) += factor;
        }
    }
    let is_sane = operation
        .shift
        .iter()
        .chain(&operation.rotation)
        .all(|it| it.abs() < 1e3);
    Some(operation).filter(|it| is_sane && (it.rotation.determinant().abs() - 1.0).abs() < 1e-6)
}

pub struct SpaceGroup {
    pub operations: Vec<Operation>,
    /// The setting that was taken, if others fit the name too.
    pub assumed: Option<&'static str>,
}

/// The group that the first known one of a Hall symbol, a Hermann-Mauguin symbol and a number names.
pub fn space_group(
    [hall, symbol, number]: [Option<&[u8]>; 3],
    is_rhombohedral: bool,
) -> Option<SpaceGroup> {
    let plain = |name: &[u8]| {
        let name = String::from_utf8_lossy(name).to_ascii_lowercase();
        name.replace(
            |letter: char| letter.is_whitespace() || "_()".contains(letter),
            "",
        )
    };
    let settings = SPACE_GROUPS
        .lines()
        .filter_map(|line| <[&str; 4]>::try_from(Vec::from_iter(line.split('|'))).ok());
    // A rhombohedral group has two kinds of axes, and the cell tells which is meant.
    let settings = settings
        .filter(|[_, symbol, ..]| !symbol.ends_with(if is_rhombohedral { ":H" } else { ":R" }));
    let is_hall = |setting: &[&str; 4]| {
        let words = |name: &[u8]| {
            String::from_utf8_lossy(name)
                .to_ascii_lowercase()
                .split_whitespace()
                .map(String::from)
                .collect::<Vec<_>>()
        };
        hall.is_some_and(|hall| words(hall) == words(setting[2].as_bytes()))
    };
    let symbol = symbol.map(plain).map(|name| {
        RENAMED
            .iter()
            .fold(name, |name, (new, old)| name.replace(new, old))
    });
    let is_symbol = |setting: &[&str; 4]| {
        let (name, choice) = setting[1].split_once(':').unwrap_or((setting[1], ""));
        // A monoclinic symbol may lack its ones, and an old cubic one its bar.
        let (is_monoclinic, is_cubic) = setting[0].parse().map_or((false, false), |it: u32| {
            ((3..=15).contains(&it), it >= 200)
        });
        let short =
            Vec::from_iter(name.split(' ').filter(|&it| !(is_monoclinic && it == "1"))).concat();
        let names = [
            name,
            &short,
            &name.replace(if is_cubic { "-3" } else { "3" }, "3"),
        ]
        .map(|it| plain(it.as_bytes()));
        // The ICSD marks the two origins with S and Z.
        let marks = [
            format!(":{choice}"),
            choice.replace('1', "s").replace('2', "z"),
            String::new(),
        ]
        .map(|it| it.to_ascii_lowercase());
        names.iter().any(|name| {
            marks
                .iter()
                .any(|mark| symbol == Some(format!("{name}{mark}")))
        })
    };
    let is_number = |setting: &[&str; 4]| number == Some(setting[0].as_bytes());
    let tests = [
        &is_hall as &dyn Fn(&[&str; 4]) -> bool,
        &is_symbol,
        &is_number,
    ];
    let fitting = tests
        .into_iter()
        .map(|test| Vec::from_iter(settings.clone().filter(test)))
        .find(|it| !it.is_empty())?;
    let [_, name, _, generators] = fitting[0];

    let generators: Vec<_> = generators
        .split(';')
        .map(|it| operation(it.as_bytes()))
        .collect::<Option<_>>()?;
    let (mut operations, mut next) = (vec![Operation::IDENTITY], 0);
    while let Some(known) = operations.get(next).copied() {
        for generator in &generators {
            let product = Operation {
                rotation: generator.rotation * known.rotation,
                shift: generator.apply(known.shift),
            };
            if !operations.iter().any(|it| it.is_equivalent(&product)) {
                operations.push(product);
            }
        }
        next += 1;
    }
    Some(SpaceGroup {
        operations,
        assumed: fitting
            .iter()
            .any(|it| it[2] != fitting[0][2])
            .then_some(name),
    })
}
