// Turns one of the API's cameras into <model-viewer>'s orientation and orbit.

const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const unit = (vector) => vector.map((value) => value / Math.hypot(...vector));
const arcsine = (value) => Math.asin(Math.max(-1, Math.min(1, value)));

/** The signed coordinate axis nearest to a direction. */
function nearestAxis(direction) {
  const lengths = direction.map(Math.abs);
  const longest = lengths.indexOf(Math.max(...lengths));
  return direction.map((value, axis) => (axis === longest ? Math.sign(value) : 0));
}

/** Roll, pitch and yaw of a rotation given by its rows, in the viewer's Y-X-Z order. */
function eulerAngles([x, y, z]) {
  const pitch = arcsine(-y[2]);
  if (Math.abs(y[2]) > 1 - 1e-12) return [0, pitch, Math.atan2(-z[0], x[0])];
  return [Math.atan2(y[0], y[1]), pitch, Math.atan2(x[2], z[2])];
}

/**
 * The attributes that show a model exactly as `camera` sees it. The model then turns about the
 * axis closest to the one that is upright in `upright`, the camera of its thumbnail.
 */
export function viewerPose(camera, upright) {
  const right = unit(cross(camera.up, camera.towards));
  const vertical = nearestAxis(upright.up);
  const up = dot(vertical, camera.up) > 0.1 ? unit(cross(cross(right, vertical), right)) : unit(camera.up);
  const elevation = arcsine(dot(unit(camera.towards), up));
  return {
    "orientation": eulerAngles([right, up, cross(right, up)]).map((angle) => `${angle.toFixed(5)}rad`).join(" "),
    "camera-orbit": `0rad ${(Math.PI / 2 - elevation).toFixed(5)}rad 120%`,
  };
}
