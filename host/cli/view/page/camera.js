// The camera, and the ways that it moves. Angles are in radians, and shifts in heights of the picture.

/** @type {(f: (axis: 0 | 1 | 2) => number) => Vector} */
const vector = (f) => [f(0), f(1), f(2)];
/** @type {(a: Vector, b: Vector, factor?: number) => Vector} */
const add = (a, b, factor = 1) => vector((k) => a[k] + factor * b[k]);
/** @type {(a: Vector, factor: number) => Vector} */
const scale = (a, factor) => vector((k) => a[k] * factor);
/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
/** @type {(a: Vector) => Vector} */
const unit = (a) => scale(a, 1 / Math.hypot(...a));

/**
 * Rodrigues' formula.
 * @type {(a: Vector, axis: Vector, angle: number) => Vector}
 */
function rotate(a, axis, angle) {
  const across = add(scale(a, Math.cos(angle)), cross(axis, a), Math.sin(angle));
  return add(across, axis, dot(axis, a) * (1 - Math.cos(angle)));
}

/**
 * Without the digits that are far below a pixel, which keeps a copied command short.
 * @type {(value: number, size: number) => number}
 */
export function rounded(value, size) {
  const decimals = Math.min(Math.max(4 - Math.floor(Math.log10(size)), 0), 100);
  return Number(value.toFixed(decimals));
}

export class Camera {
  /** @type {Pose} */
  #pose;
  /**
   * The axis that it orbits.
   * @type {Vector}
   */
  #vertical;
  #hasMoved = false;
  /** The angle that it returns to from an orthographic view. */
  #fov;

  /**
   * @param {Pose} pose
   * @param {Vector | null} vertical The axis to orbit, provided that the pose's horizon is level.
   */
  constructor(pose, vertical) {
    this.#pose = structuredClone(pose);
    this.#fov = pose.fov ?? 40;
    const isLevel = vertical && Math.abs(dot(this.#axes().right, vertical)) < 1e-3;
    this.#vertical = isLevel ? vertical : unit(pose.up);
  }

  get vertical() {
    return this.#vertical;
  }

  get isOrthographic() {
    return this.#pose.height !== null;
  }

  /** @returns {Pose} */
  get pose() {
    const { from, at, up, fov, height } = this.#pose;
    if (!this.#hasMoved) {
      return this.#pose;
    }
    const size = Math.min(this.#distance(), this.#height());
    return {
      from: vector((k) => rounded(from[k], size)),
      at: vector((k) => rounded(at[k], size)),
      up: vector((k) => rounded(unit(up)[k], 0.1)),
      fov,
      height: height && rounded(height, size),
    };
  }

  #axes() {
    const forward = unit(add(this.#pose.at, this.#pose.from, -1));
    const right = unit(cross(forward, this.#pose.up));
    return { forward, right, up: cross(right, forward) };
  }

  #distance() {
    return Math.hypot(...add(this.#pose.at, this.#pose.from, -1));
  }

  #slope() {
    return 2 * Math.tan((this.#fov * Math.PI) / 360);
  }

  /** What the picture spans at the point that it looks at. */
  #height() {
    return this.#pose.height ?? this.#distance() * this.#slope();
  }

  /** @param {Partial<Pose>} change */
  #move(change) {
    this.#pose = { ...this.#pose, ...change };
    this.#hasMoved = true;
  }

  /** @param {Vector} way */
  #shift(way) {
    this.#move({ from: add(this.#pose.from, way), at: add(this.#pose.at, way) });
  }

  /**
   * Turns the line of sight to the right and down. It may pass over the poles.
   * @param {number} yaw
   * @param {number} pitch
   * @returns {{sight: Vector, up: Vector}}
   */
  #turned(yaw, pitch) {
    const axes = this.#axes();
    const sense = dot(axes.up, this.#vertical) < -1e-6 ? 1 : -1;
    /** @param {Vector} a */
    const turn = (a) => rotate(rotate(a, axes.right, -pitch), this.#vertical, sense * yaw);
    const up = turn(axes.up);
    const upright = dot(up, this.#vertical);
    return {
      sight: scale(turn(axes.forward), this.#distance()),
      up: Math.abs(upright) > 0.1 ? scale(this.#vertical, Math.sign(upright)) : up,
    };
  }

  /**
   * The scene seems to turn to the right and down.
   * @param {number} yaw
   * @param {number} pitch
   */
  orbit(yaw, pitch) {
    const { sight, up } = this.#turned(yaw, pitch);
    this.#move({ from: add(this.#pose.at, sight, -1), up });
  }

  /**
   * Turns about the eye, so that the scene follows a pointer that goes so far right and down.
   * @param {number} right
   * @param {number} down
   */
  look(right, down) {
    const { sight, up } = this.#turned(-right * this.#slope(), -down * this.#slope());
    this.#move({ at: add(this.#pose.from, sight), up });
  }

  /** @param {number} angle By which the scene seems to turn clockwise. */
  roll(angle) {
    const { forward } = this.#axes();
    this.#vertical = rotate(this.#vertical, forward, -angle);
    this.#move({ up: rotate(this.#pose.up, forward, -angle) });
  }

  /**
   * The scene seems to move so far right and down.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    const axes = this.#axes();
    this.#shift(scale(add(scale(axes.up, down), axes.right, -right), this.#height()));
  }

  /**
   * @param {number} factor By which the scene seems to grow.
   * @param {number} span The scene's size, which bounds how near and far it goes.
   */
  zoom(factor, span) {
    const before = this.#height();
    const after = before / factor;
    if (factor > 1 ? after < 1e-6 * span : after > 1e3 * span) {
      return;
    }
    const from = add(this.#pose.at, this.#axes().forward, -this.#distance() / factor);
    this.#move(this.isOrthographic ? { height: after } : { from });
  }

  /** @param {Vector} way Right, up and forward, in scene units. */
  fly([right, up, forward]) {
    const axes = this.#axes();
    this.#shift(add(add(scale(axes.right, right), axes.up, up), axes.forward, forward));
  }

  /** @param {Vector} point It comes to the middle at the depth that it has, and becomes the pivot. */
  center(point) {
    const { forward } = this.#axes();
    const depth = dot(add(point, this.#pose.from, -1), forward);
    this.#move({ at: point, from: add(point, forward, -depth) });
  }

  /** Either way, what lies at the pivot keeps its size. */
  toggleProjection() {
    const height = this.#height();
    if (!this.isOrthographic) {
      this.#move({ fov: null, height });
      return;
    }
    const from = add(this.#pose.at, this.#axes().forward, -height / this.#slope());
    this.#move({ fov: this.#fov, height: null, from });
  }
}
