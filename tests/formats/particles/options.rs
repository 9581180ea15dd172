//! Selecting and colouring, by flags and by the keys of a model.

use super::*;
use crate::support::{TRIANGLE_OBJ, load_files};

#[test]
fn selections_combine() {
    for (extension, text) in [("pdb", PDB), ("cif", CIF)] {
        for (words, expected) in [
            ("element=c,Zn", &[1, 2, 4][..]),
            ("chain=B", &[3, 4]),
            ("residue=hoh,-5-1", &[0, 1, 2, 5]),
            ("residue=7-8 element=S", &[3]),
            ("chain=A dry", &[0, 1, 2]),
        ] {
            assert_eq!(atoms(&draw(extension, text, words)), expected, "{words}");
        }
    }
}

#[test]
fn a_selection_that_matches_nothing_says_so() {
    let message = refusal("pdb", PDB, "chain=Z");
    assert!(message.ends_with("--chain `Z` matches no atom. The file's chains are A, B"));
    assert!(refusal("pdb", PDB, "chain=B element=N").contains("the selection matches no atom"));
    assert_warns(
        &draw("pdb", PDB, "element=C,Xe"),
        "--element `Xe` matches no atom",
    );
}

#[test]
fn an_option_that_does_not_apply_says_so() {
    for (words, flag) in [
        ("chain=A", "--chain"),
        ("residue=1", "--residue"),
        ("dry", "--hide-water"),
        ("assembly", "--assembly"),
        ("color=chain", "--color-by"),
    ] {
        for (extension, text) in [("xyz", XYZ), ("pts", PTS), ("obj", TRIANGLE_OBJ)] {
            assert_warns(&draw(extension, text, words), &format!("{flag} is ignored"));
        }
    }
    assert!(refusal("obj", TRIANGLE_OBJ, "frame=1").contains("no frame 1"));
    assert!(refusal("xyz", XYZ, "color=mass").ends_with("forces[3], q"));
}

#[test]
fn colours_follow_elements_chains_or_numbers() {
    let by_element = colors(&draw("pdb", PDB, ""));
    let (nitrogen, oxygen) = (by_element[0], by_element[5]);
    assert!(nitrogen.imax() == 2 && oxygen.imax() == 0 && by_element[1] == by_element[2]);
    let by_chain = colors(&draw("cif", CIF, "color=chain"));
    assert!(by_chain[0] == by_chain[5] && by_chain[3] == by_chain[4] && by_chain[0] != by_chain[3]);

    // The scale gets lighter all the way, so green orders the values.
    let ranks = |extension, text, words| {
        let greens: Vec<_> = colors(&draw(extension, text, words))
            .iter()
            .map(|color| color.y)
            .collect();
        let rank = |green: &f32| greens.iter().filter(|&other| other < green).count();
        greens.iter().map(rank).collect::<Vec<_>>()
    };
    assert_eq!(ranks("pdb", PDB, "color=bfactor"), [0, 1, 2, 3, 4, 5]);
    assert_eq!(ranks("cif", CIF, "color=bfactor"), [0, 1, 2, 3, 4, 5]);
    assert_eq!(ranks("xyz", XYZ, "color=forces"), [2, 0, 1]);
    assert_eq!(ranks("xyz", XYZ, "color=forces[3]"), [0, 2, 0]);
    assert_eq!(ranks("xyz", XYZ, "color=x"), [1, 2, 0]);
    assert_eq!(ranks("dump", DUMP, "color=c_pe"), [0, 1]);
    assert_eq!(ranks("pts", PTS, "color=4"), [0, 2, 1]);
}

#[test]
fn a_model_takes_the_options_as_keys() {
    let toml = "[[model]]\nfile = 'a.pdb'\nframe = 1\nassembly = true\nstyle = 'ball-and-stick'\n\
        radius = 0.3\ncolor_by = 'bfactor'\nelement = 'C,N,O'\nchain = ['A']\n\
        residue = [1, 'HOH']\nhide_water = true\n";
    let words =
        "frame=1 assembly sticks radius=0.3 color=bfactor element=C,N,O chain=A residue=1,HOH dry";
    let (model, file) = (
        load_files(&[("s.toml", toml), ("a.pdb", PDB)]).unwrap(),
        draw("pdb", PDB, words),
    );
    assert_eq!((radii(&model), model.frames()), (vec![0.3; 6], 2));
    assert_eq!(
        (centers(&model), colors(&model), bonds(&model)),
        (centers(&file), colors(&file), bonds(&file))
    );
    assert_eq!(model.round_shapes_as_read(), [6, 0]);

    let fixed = "[[model]]\nfile = 'a.pdb'\ncolor_by = 'bfactor'\ncolor_range = [0, 30]\n";
    let colors = colors(&load_files(&[("s.toml", fixed), ("a.pdb", PDB)]).unwrap());
    assert!(colors[1] != colors[2] && colors[2] == colors[5]);
    let mesh = load_files(&[
        ("s.toml", "[[model]]\nfile = 'a.obj'\nchain = 'A'"),
        ("a.obj", TRIANGLE_OBJ),
    ]);
    assert_warns(&mesh.unwrap(), "a.obj: `chain` is ignored");
}

#[test]
fn flags_reach_the_models_of_a_scene() {
    let folder = tempfile::tempdir().unwrap();
    let toml = "model = [{ file = 'moving.xyz', frame = 0 }, { file = 'still.xyz' }]";
    for (name, text) in [
        ("s.toml", toml),
        ("moving.xyz", XYZ),
        ("still.xyz", "Ar 9 9 9"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let scene =
        gridray_formats::load_with(&folder.path().join("s.toml"), &options("frame=1")).unwrap();
    assert_eq!(
        [centers(&scene)[0], centers(&scene)[3]],
        [[0.0, 0.0, 1.5], [9.0; 3]]
    );
}

#[test]
fn the_points_of_a_mesh_format_take_options_too() {
    let points = "v 0 0 0\nv 0 0 1\n";
    let scene = draw("obj", points, "radius=0.1 color=z");
    assert_eq!(radii(&scene), [0.1, 0.1]);
    assert!(colors(&scene)[0].y < colors(&scene)[1].y && scene.warnings.is_empty());
    assert!(draw("obj", points, "").particles.is_some());
}

#[test]
fn a_model_is_stood_upright_only_if_asked() {
    let center = |key: &str| {
        let toml = format!("[[model]]\nfile = 'a.xyz'\n{key}");
        centers(&load_files(&[("s.toml", &toml), ("a.xyz", "Ar 1 2 3")]).unwrap())[0]
    };
    assert_eq!(center(""), [1.0, 2.0, 3.0]);
    assert_eq!(center("up = 'Z'"), [1.0, 3.0, -2.0]);
    for (axis, height) in [
        ("x", 1.0),
        ("y", 2.0),
        ("-x", -1.0),
        ("-y", -2.0),
        ("-z", -3.0),
    ] {
        assert_eq!(center(&format!("up = '{axis}'"))[1], height);
    }
}

#[test]
fn messages_spell_options_as_their_caller_does() {
    let library = LoadOptions {
        names: OptionNames::Keys,
        ..options("color=chain")
    };
    let scene = load_bytes_with("a.xyz".as_ref(), XYZ.as_bytes(), &library).unwrap();
    assert_warns(&scene, "`color_by` is ignored");
    assert!(
        !scene.warnings.concat().contains("--"),
        "{:?}",
        scene.warnings
    );

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.xyz"), XYZ).unwrap();
    let (path, toml) = (
        folder.path().join("s.toml"),
        b"[[model]]\nfile = 'a.xyz'\nchain = 'A'",
    );
    let scene = load_bytes_with(&path, toml, &options("dry")).unwrap();
    assert_warns(&scene, "a.xyz: `chain` is ignored");
    assert_warns(&scene, "a.xyz: --hide-water is ignored");
}

#[test]
fn a_format_can_be_named_for_any_file() {
    for (name, text, spheres) in [("pdb", PDB, 6), (".XYZ", XYZ, 3), ("lammps", DUMP, 2)] {
        for extension in ["dat", "obj"] {
            let scene = draw(extension, text, &format!("format={name}"));
            assert_eq!((atoms(&scene).len(), scene.frames()), (spheres, 2));
        }
    }
    assert!(refusal("dat", PDB, "").ends_with("or name one with --format"));
    assert!(refusal("pdb", PDB, "format=docx").contains("--format `docx` is not a format"));
    assert_warns(&draw("pdb", PDB, "columns=1,2,3"), "--columns is ignored");

    // The format of a scene file is not that of its models.
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), "a,b,c\n1,2,3\n").unwrap();
    let toml = b"[[model]]\nfile = 'a'\nformat = 'csv'\ncolumns = ['c', 2, 'a']";
    let scene = load_bytes_with(&folder.path().join("s"), toml, &options("format=toml"));
    assert_eq!(centers(&scene.unwrap()), [[3.0, 2.0, 1.0]]);
}

#[test]
fn a_material_keeps_the_colours_of_color_by() {
    let with = |keys: &str| {
        let toml = format!("[[model]]\nfile = 'a.xyz'\nmaterial = {{ alpha = 0.5 }}\n{keys}");
        load_files(&[("s.toml", &toml), ("a.xyz", XYZ)]).unwrap()
    };
    for name in ["q", "element"] {
        let scene = with(&format!("color_by = '{name}'"));
        assert_eq!(
            colors(&scene),
            colors(&draw("xyz", XYZ, &format!("color={name}")))
        );
        let mut spheres = scene.geometry.spheres.iter();
        assert!(spheres.all(|it| scene.materials[it.material as usize].alpha == 0.5));
    }
    assert_eq!(colors(&with("")), [Color::repeat(0.7); 3]);
}
