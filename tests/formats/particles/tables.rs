//! Tables as spreadsheets, data frames and viewers save them.

use super::*;
use crate::support::{assert_near, assert_refused, read};

const POINTS: [[f64; 3]; 2] = [[10.5, 20.0, 30.0], [11.5, 21.0, 31.0]];

#[track_caller]
fn assert_points(text: &str) -> Scene {
    let scene = draw("csv", text, "");
    assert_eq!(centers(&scene), POINTS, "{text}");
    scene
}

#[test]
fn columns_go_by_name() {
    for names in [
        "x,y,z",
        "X (m),Y (m),Z (m)",
        "x [mm], y [mm], z [mm]",
        "X..m.,Y..m.,Z..m.",
        "x/µm,y/µm,z/µm",
        "\"Points:0\",\"Points:1\",\"Points:2\"",
        "Points_0,Points_1,Points_2",
        "pos[0],pos[1],pos[2]",
        "Easting,Northing,Elevation",
        "E,N,H",
        "POINT_X,POINT_Y,POINT_Z",
        "Position.X,Position.Y,Position.Z",
        "x-coordinate,y-coordinate,z-coordinate",
        "xCoord_m,yCoord_m,height_m",
        "\"X\n(m)\",\"Y\n(m)\",\"Z\n(m)\"",
    ] {
        let rows = "7,7,7,7,10.5,20,30\n9,7,7,7,11.5,21,31\n";
        let scene = assert_points(&format!("t,vx,max,Normals:0,{names}\n{rows}"));
        assert!(!scene.warnings.concat().contains("--columns"), "{names}");
    }
    assert_points("Northing,Easting,Elev\n20,10.5,30\n21,11.5,31\n");
    assert_points("lon,lat,x,y,z\n8,47,10.5,20,30\n8,47,11.5,21,31\n");
}

#[test]
fn every_way_of_saving_gives_the_same_points() {
    for text in [
        // pandas, with and without names of its own.
        ",x,y,z\n0,10.5,20,30\n1,11.5,21,31\n",
        "\tx\ty\tz\n0\t10.5\t20\t30\n1\t11.5\t21\t31\n",
        "      x   y   z\n0  10.5  20  30\n1  11.5  21  31\n",
        ",0,1,2\n0,10.5,20,30\n1,11.5,21,31\n",
        "0,1,2\n10.5,20.0,30.0\n11.5,21.0,31.0\n",
        "0\t1\t2\n10.5\t20.0\t30.0\n11.5\t21.0\t31.0\n",
        " 0 1 2\n0 10.5 20.0 30.0\n1 11.5 21.0 31.0\n",
        "x,y,z,q\n0,10.5,20,30,\n1,11.5,21,31,7\n",
        // R's write.csv and write.table.
        "\"\",\"x\",\"y\",\"z\"\n\"1\",10.5,20,30\n\"2\",11.5,21,31\n",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",10.5,20,30\n\"2\",11.5,21,31\n",
        "\"x\" \"y\" \"z\"\n\"a 1\" 10.5 20 30\n\"b 2\" 11.5 21 31\n",
        "\"x\",\"y\",\"z\"\n\"7\",10.5,20,30\n\"3\",11.5,21,31\n",
        // Spreadsheets.
        "sep=;\nx;y;z\n10.5;20;30\n11.5;21;31\n",
        "sep=:\nx:y:z\n10.5:20:30\n11.5:21:31\n",
        "\"10.5\",\"20\",\"30\"\n\"11.5\", \"21\", \"31\"\n",
        ",,,\nx,y,z,\n,,,\n10.5,20,30,\n,,,\n11.5,21,31,\n,,,\n",
        ",,,\n,x,y,z\n,10.5,20,30\n,11.5,21,31\n",
        "x,note,y,z,i\n10.5,,20,30,\n11.5,\"two\nlines, \"\"one\"\" cell\",21,31,#N/A\n",
        "x\tnote\ty\tz\n10.5\t\t20\t30\n11.5\ta b\t21\t31\n",
        "x,y,z,note\n10.5,20,30\n11.5,21,31,gate\n",
        "x,y,z\nm,m,m\n10.5,20,30\n11.5,21,31\n",
        "x\ty\tz\tdate\n10.5\t20\t30\t17 May 2024\n11.5\t21\t31\t1 June 2024\n",
        "name,x,y,z\na,10.5,20,30\nb,11.5,21,31\nTotal,22,41,61\n",
        // Titles and labels.
        "post 1 2\t10.5\t20\t30\npost 2\t11.5\t21\t31\n",
        "Survey of field 3, 2024, 5, 17\nlabel,x,y,z\nfence post,10.5,20,30\ngate,11.5,21,31\n",
        "x and y of each post\nSurveyor,Ann\nOrigin,1,2,3\n\nx,y,z\n10.5,20,30\n11.5,21,31\n",
        "Scan 3 of 12 in 2024\n10.5 20 30\n11.5 21 31\n",
        "label x y z\nfence post 10.5 20 30\nold north gate 11.5 21 31\n",
        "id X (m) Y (m) Z (m)\n4 10.5 20 30\n2 11.5 21 31\n",
        "name,x,y,z\n#1,10.5,20,30\n#2,11.5,21,31\n",
        "name,x,y,z\nP1,10.5,20,30\n#2,1,1,1\nP2,11.5,21,31\n",
        "2024\nx,y,z\n10.5,20,30\n11.5,21,31\n",
        "10.5,20,30,E,N\n11.5,21,31,W,S\n",
        "P1,10.5,20,30\nP2,11.5,21,31\n",
        "P1 10.5 20 30\nP2 11.5 21 31\n",
        // Scripts.
        "# t, x, y, z\n# in metres\n7 10.5 20 30\n# 7 1 1 1\n7 11.5 21 31 # the last\n",
        "10.5\t\t20\t30\n11.5\t21\t\t\t31\n",
        "10.5 20 30\t7\t8\t0.5\n11.5 21 31\t7\t8\t0.5\n",
        "10.5|20|30\n11.5|21|31\n",
        "x,y,z\n10.5,20,30\nx,y,z\n11.5,21,31\n",
    ] {
        assert_points(text);
    }
    let formatted = read("csv", "x,y,z\n\"665,187.5\",−2,\"1,000,000\"\n");
    assert_eq!(centers(&formatted), [[665_187.5, -2.0, 1e6]]);
}

#[test]
fn a_warning_says_which_columns_were_guessed() {
    let scene = assert_points("id,a,b,c\n4,10.5,20,30\n2,11.5,21,31\n");
    assert_warns(
        &scene,
        "`a`, `b`, `c` are used as x, y and z; --columns picks others",
    );
    assert_warns(
        &assert_points("x,y,depth\n10.5,20,30\n11.5,21,31\n"),
        "`x`, `y`, `depth`",
    );
    let survey = read(
        "txt",
        "1,0.5,1.5,2.5,post\n2,3.5,4.5,5.5,gate\n3,6.5,7.5,8.5,well\n",
    );
    assert_eq!(centers(&survey)[2], [6.5, 7.5, 8.5]);
    assert_warns(&survey, "`2`, `3`, `4`");
    assert_eq!(centers(&read("csv", "x,y\n1,2\n")), [[1.0, 2.0, 0.0]]);
    assert_eq!(assert_points("10.5,20,30\n11.5,21,31\n").warnings, [""; 0]);
}

#[test]
fn the_option_picks_columns_by_name_or_number() {
    let text = "x,y,z,A (m),b,c,q\n255,0,0,10.5,20,30,1\n0,0,255,11.5,21,31,\n";
    for columns in ["a,b,c", "4,5,6", "A,5,C"] {
        assert_eq!(
            centers(&draw("csv", text, &format!("columns={columns}"))),
            POINTS
        );
    }
    let scene = draw("csv", text, "columns=a,b,c,1,2,3");
    assert_eq!(scene.geometry.sphere_colors[1], [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(
        centers(&draw("csv", text, "columns=b,c"))[0],
        [20.0, 30.0, 0.0]
    );
    assert!(refusal("csv", text, "columns=a,b,8").ends_with("are x, y, z, A (m), b, c, q"));
    assert!(refusal("csv", text, "columns=a").contains("x,y,z"));
    // An empty value is grey.
    let [_, missing] = colors(&draw("csv", text, "color=q"))[..] else {
        panic!("two points");
    };
    assert_eq!(missing.min(), missing.max());
}

#[test]
fn a_coordinate_that_is_no_number_is_refused_with_its_line() {
    for ending in ["\n", "\r\n", "\r"] {
        let refused = |text: &str, line, words| {
            assert_refused("csv", &text.replace('\n', ending), line, words);
        };
        for cell in ["#N/A", "#REF!", "#DIV/0!", "#WERT!", "NA", "abc"] {
            refused(&format!("x,y,z\n1,2,3\n\n{cell},5,6\n7,8,9\n"), 4, cell);
            refused(&format!("x,y,z\n{cell},5,6\n7,8,9\n"), 2, cell);
            refused(&format!("{cell},5,6\n7,8,9\n"), 1, cell);
            refused(&format!("1 2 3\n{cell} 5 6\n"), 2, cell);
        }
        refused("x,y,z\n#N/A,#N/A,#N/A\n1,2,3\n", 2, "#N/A");
        refused(
            "x,y,z,intensity,time\n1,,3,70,800\n",
            2,
            "column `y`, found nothing",
        );
        refused("x\ty\tz\ti\n1\t\t3\t70\n", 2, "column `y`, found nothing");
        refused("1,,3,70,800\n4,,6,71,801\n", 1, "column `2`, found nothing");
        refused("x y z i\n1 2 3 4\n1 3 4\n", 3, "4 numbers");
        refused("x,y,z,note\n1,2,3,\"open\n4,5,6,b\n", 2, "never closed");
    }
}

#[test]
fn the_hint_about_decimal_commas_appears_only_for_one() {
    for text in [
        "x;y;z\n0,5;1;2\n",
        "0,5 1,5 2,5\n",
        "x,y,z\n\"0,5\",1,2\n",
        "x,y,z\n0,5,1,5,2,5\n",
    ] {
        assert!(refusal("csv", text, "").contains("decimal comma"), "{text}");
    }
    for text in [
        "1,2,3\n4,5\n",
        "1,2,3\n4,5,6,7\n",
        "x,y,z\n1,2,x\n",
        "1,2\n3,4\n",
        "x,y,z\n5,2,3,4\n",
    ] {
        assert!(
            !refusal("csv", text, "").contains("decimal comma"),
            "{text}"
        );
    }
}

#[test]
fn degrees_become_metres() {
    // At 45° of latitude, a degree is 78,847 m to the east and 111,132 m to the north.
    for text in [
        "lon,lat,z\n8.499,44.999,400\n8.501,45.001,400\n",
        "Latitude (deg),Longitude (deg),Altitude (km)\n44.999,179.999,0.4\n45.001,-179.999,0.4\n",
    ] {
        let scene = read("csv", text);
        let [x, y, z] = centers(&scene)[1];
        assert_near(x, 78.847, 1e-3);
        assert_near(y, 111.132, 1e-3);
        assert_eq!(z, 400.0);
        assert_warns(&scene, "into metres");
    }
    let projected = read("csv", "lon,lat,z\n665187,5648349,400\n");
    assert_eq!(centers(&projected), [[665_187.0, 5_648_349.0, 400.0]]);
}
