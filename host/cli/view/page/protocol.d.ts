// The messages of ../protocol.rs, which describes each field.

type Vector = [number, number, number];
type Size = [number, number];
type Settings = Record<string, string>;

interface Pose {
  from: Vector;
  at: Vector;
  up: Vector;
  fov: number | null;
  height: number | null;
}

type Aim = "home" | "fit" | { side: string };

type PageRequest =
  | { type: "view"; id: number; size: Size; camera: Pose; settings: Settings; frame: number }
  | { type: "aim"; size: Size; aim: Aim }
  | { type: "pick"; place: [number, number]; centers: boolean }
  | { type: "save"; format: string }
  | { type: "cancel" }
  | { type: "ack" };

interface Control {
  flag: string;
  label: string;
  help: string;
  is_switch: boolean;
  choices: string[];
  needs_particles: boolean;
}

interface Hello {
  type: "hello";
  name: string;
  device: string;
  controls: Control[];
  sides: string[];
  settings: Settings;
  frame: number;
  camera: Pose | null;
}

interface Summary {
  type: "scene";
  frames: number;
  has_particles: boolean;
  colorings: string[];
  vertical: Vector;
  span: number;
  warnings: string[];
}

interface Picked {
  title: string;
  details: [string, string][];
  position: Vector;
}

interface Strips {
  type: "strips";
  id: number;
  size: Size;
  frame: number;
  samples: number;
  spp: number;
  effective: Settings;
  command: string;
  scene_file: string;
  strips: [number, number][];
  is_final: boolean;
}

type Reply =
  | Hello
  | Summary
  | Strips
  | { type: "file"; name: string }
  | { type: "camera"; camera: Pose; aim: Aim }
  | { type: "picked"; hit: Picked | null; centers: boolean }
  | { type: "error"; message: string | null }
  | { type: "saving"; done: number }
  | { type: "not_saved"; message: string | null }
  | { type: "replaced" };
