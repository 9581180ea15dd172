// The page holds the camera and the settings, and tells the program whenever they change.

import { Camera, rounded } from "./camera.js";
import { Connection } from "./connection.js";
import { element, make, onClick, tell, typed } from "./dom.js";
import { Export } from "./export.js";
import { navigate } from "./navigation.js";
import { Panel } from "./panel.js";
import { Screen } from "./screen.js";
import { Timeline } from "./timeline.js";

/** A picture that takes longer than this is said to be on its way. */
const PATIENCE_MILLISECONDS = 400;

const connection = new Connection(receive, () =>
  showStopped("gridray has stopped", "Or the tunnel has closed, and this view returns with it."),
);
const screen = new Screen(wish);
const panel = new Panel(wish);
const timeline = new Timeline(wish);
const exporter = new Export(
  (request) => connection.send(request),
  () => {
    screen.shapeLike(exporter.size);
    panel.set("size", exporter.size?.join("x") ?? "");
  },
);

/** @type {Hello | null} */
let hello = null;
/** @type {Summary | null} */
let scene = null;
/** @type {Camera | null} */
let camera = null;
/** The number of the latest wish. */
let wishes = 0;
/** @type {number | undefined} */
let lateTimer;

/** Asks for the picture of the page's present state. */
function wish() {
  if (!camera) {
    return;
  }
  wishes += 1;
  connection.send({
    type: "view",
    id: wishes,
    size: screen.size,
    camera: camera.pose,
    settings: panel.settings,
    frame: timeline.frame,
  });
  element("orthographic").ariaPressed = String(camera.isOrthographic);
  screen.canvas.ariaBusy = "true";
  lateTimer ??= setTimeout(() => showStatus("Working…", 0), PATIENCE_MILLISECONDS);
}

/** @param {(camera: Camera, span: number) => void} motion */
function move(motion) {
  if (camera && scene) {
    motion(camera, scene.span);
    wish();
  }
}

/** @param {Aim} aim */
function askForCamera(aim) {
  connection.send({ type: "aim", size: screen.size, aim });
}

/**
 * @param {Pose} pose
 * @param {Aim} aim
 */
function adoptCamera(pose, aim) {
  // An `up` along an axis was meant as the vertical, but a file's tilted camera has its own.
  const isUpright = pose.up.filter((part) => part !== 0).length === 1;
  const ownVertical = isUpright ? null : (scene?.vertical ?? null);
  const before = camera;
  camera = new Camera(pose, aim === "home" || !before ? ownVertical : before.vertical);
  wish();
}

/**
 * @param {Reply} reply
 * @param {Uint8Array<ArrayBuffer>} files
 */
function receive(reply, files) {
  switch (reply.type) {
    case "hello":
      connection.send({ type: "ack" });
      return greet(reply);
    case "scene":
      return showScene(reply);
    case "strips":
      return draw(reply, files);
    case "camera":
      return adoptCamera(reply.camera, reply.aim);
    case "picked":
      return showPicked(reply.hit, reply.centers);
    case "error":
      if (reply.message) {
        timeline.pause();
      }
      return tell("error", reply.message);
    case "saving":
      return exporter.showProgress(reply.done);
    case "not_saved":
      return exporter.endSaving(reply.message);
    case "file":
      return exporter.download(reply.name, files);
    case "replaced":
      connection.close();
      showStopped("This view is open in another tab", "It is shown in one place at a time.");
      element("take-over").hidden = false;
  }
}

/** @param {Hello} greeting */
function greet(greeting) {
  element("stopped").hidden = true;
  tell("error", null);
  if (hello) {
    return wish();
  }
  hello = greeting;
  document.title = `${hello.name} · gridray`;
  element("name").textContent = hello.name;
  element("device").textContent = hello.device;
  panel.build(hello);
  timeline.frame = hello.frame;
  const [width, height] = (hello.settings.size ?? "").split(/[x×]/i).map(Number);
  exporter.setSize(width && height ? [width, height] : null);
  screen.shapeLike(exporter.size);
  hello.sides.forEach((side, index) => {
    const onclick = () => askForCamera({ side });
    shortcuts[index + 1] = onclick;
    element("sides").append(make("button", { title: `Key ${index + 1}`, onclick }, side));
  });
}

/** @param {Summary} summary */
function showScene(summary) {
  scene = summary;
  panel.describe(summary);
  timeline.setLength(summary.frames);
  if (camera) {
    return;
  }
  // The timeline takes its room from the picture that the first camera must suit.
  screen.shapeLike(exporter.size);
  if (hello?.camera) {
    adoptCamera(hello.camera, "home");
  } else {
    askForCamera("home");
  }
}

/**
 * @param {Strips} parcel
 * @param {Uint8Array<ArrayBuffer>} files
 */
async function draw(parcel, files) {
  await screen.draw(parcel, files).finally(() => connection.send({ type: "ack" }));
  const { id, samples, spp, is_final } = parcel;
  timeline.noteShown(parcel.frame);
  exporter.show(parcel, screen.size);
  clearTimeout(lateTimer);
  lateTimer = undefined;
  const counted = `${spp} ${spp === 1 ? "sample" : "samples"}`;
  if (id !== wishes) {
    showStatus("Preview", 0);
    lateTimer = setTimeout(() => showStatus("Working…", 0), PATIENCE_MILLISECONDS);
    return;
  }
  panel.show(parcel.effective);
  screen.canvas.ariaBusy = String(!is_final);
  if (is_final) {
    showStatus(parcel.effective.denoise === "true" ? `${counted}, denoised` : counted, 0);
  } else {
    showStatus(samples ? `${samples} of ${counted}` : "Preview", samples / spp);
  }
}

/**
 * @param {string} text
 * @param {number} done
 */
function showStatus(text, done) {
  element("status").textContent = text;
  typed("progress", HTMLProgressElement).value = done;
}

/**
 * @param {Picked | null} hit
 * @param {boolean} centers
 */
function showPicked(hit, centers) {
  element("picked").hidden = !hit;
  if (!hit) {
    return;
  }
  const position = hit.position.map((value) => rounded(value, scene?.span || 1)).join(", ");
  /** @type {[string, string][]} */
  const details = [...hit.details, ["Position", position]];
  const rows = details.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]);
  element("picked-title").textContent = hit.title;
  element("picked-details").replaceChildren(...rows);
  if (centers) {
    move((camera) => camera.center(hit.position));
  }
}

/**
 * @param {string} title
 * @param {string} text
 */
function showStopped(title, text) {
  element("stopped-title").textContent = title;
  element("stopped-text").textContent = text;
  element("stopped").hidden = false;
  element("take-over").hidden = true;
  timeline.pause();
  exporter.endSaving(null);
  clearTimeout(lateTimer);
  showStatus("Not connected", 0);
}

const help = typed("help", HTMLDialogElement);
/** @type {Record<string, () => void>} */
const shortcuts = {
  f: () => askForCamera("fit"),
  r: () => askForCamera("home"),
  o: () => move((camera) => camera.toggleProjection()),
  " ": () => timeline.toggle(),
  ",": () => timeline.step(-1),
  ".": () => timeline.step(1),
  "?": () => help.showModal(),
  escape: () => showPicked(null, false),
};
for (const [id, key] of Object.entries({
  fit: "f",
  home: "r",
  orthographic: "o",
  "show-help": "?",
})) {
  onClick(id, () => shortcuts[key]?.());
}
onClick("close-help", () => help.close());
onClick("take-over", () => location.reload());
onClick("toggle-panel", () => {
  element("panel").hidden = !element("panel").hidden;
  element("toggle-panel").ariaExpanded = String(!element("panel").hidden);
});
navigate(screen.canvas, {
  move,
  shortcuts,
  pick: (place, centers) => connection.send({ type: "pick", place, centers }),
});
connection.open();
