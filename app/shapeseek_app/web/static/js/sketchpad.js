// A canvas for mouse, pen and touch. Positions run from 0 to 1, so a drawing survives resizing.

const PEN_WIDTH = 0.008;
const ERASER_WIDTH = 0.07;
const EXPORT_SIZE = 384;

function paint(context, { erases, points }) {
  const side = context.canvas.width;
  context.setTransform(side, 0, 0, side, 0, 0);
  context.globalCompositeOperation = erases ? "destination-out" : "source-over";
  context.lineWidth = erases ? ERASER_WIDTH : PEN_WIDTH;
  context.lineCap = context.lineJoin = "round";
  context.beginPath();
  // The small step makes a tap leave a dot.
  context.moveTo(points[0][0] - 1e-4, points[0][1]);
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
}

function paintAll(context, side, strokes) {
  // Setting the size also wipes the canvas.
  context.canvas.width = context.canvas.height = side;
  for (const stroke of strokes) paint(context, stroke);
}

/** Fires "change" when a stroke ends, and after undo, redo and clear. */
export class Sketchpad extends EventTarget {
  erasing = false;
  #context;
  #export = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  // Each state is a whole drawing, so that clearing can be undone like a stroke.
  #history = [[]];
  #position = 0;
  #unfinished = null;
  #exported = null;

  constructor(canvas) {
    super();
    this.#context = canvas.getContext("2d");
    canvas.addEventListener("pointerdown", (event) => this.#start(event));
    canvas.addEventListener("pointermove", (event) => this.#extend(event));
    canvas.addEventListener("pointerup", (event) => this.#finish(event));
    canvas.addEventListener("pointercancel", (event) => this.#finish(event));
    new ResizeObserver(() => this.#repaint()).observe(canvas);
  }

  get strokes() { return this.#history[this.#position]; }
  get canUndo() { return this.#position > 0; }
  get canRedo() { return this.#position < this.#history.length - 1; }

  undo() { if (this.canUndo) this.#goTo(this.#position - 1); }
  redo() { if (this.canRedo) this.#goTo(this.#position + 1); }
  clear() { if (this.strokes.length) this.#commit([]); }

  /** The drawing as a PNG file, black on white, or null if no ink is left. Made once. */
  toFile() {
    if (this.#exported?.strokes !== this.strokes) {
      this.#exported = { strokes: this.strokes, file: this.#encode() };
    }
    return this.#exported.file;
  }

  #encode() {
    const context = this.#export;
    paintAll(context, EXPORT_SIZE, this.strokes);
    const { data } = context.getImageData(0, 0, EXPORT_SIZE, EXPORT_SIZE);
    if (!data.some((value) => value > 127)) return null;
    context.globalCompositeOperation = "destination-over";
    context.fillStyle = "white";
    context.fillRect(0, 0, 1, 1);
    // toBlob would wait until the browser is idle.
    const bytes = atob(context.canvas.toDataURL("image/png").split(",")[1]);
    return new File([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))], "sketch.png");
  }

  #start(event) {
    const withEraserTip = event.button === 5;
    if (this.#unfinished || (event.button !== 0 && !withEraserTip)) return;
    event.target.setPointerCapture(event.pointerId);
    const erases = this.erasing || withEraserTip;
    this.#unfinished = { pointerId: event.pointerId, erases, points: [] };
    this.#extend(event);
  }

  #extend(event) {
    const stroke = this.#unfinished;
    if (stroke?.pointerId !== event.pointerId) return;
    const { left, top, width } = event.target.getBoundingClientRect();
    // A fast pen reports several positions for each frame.
    const samples = event.getCoalescedEvents?.() ?? [];
    for (const { clientX, clientY } of samples.length ? samples : [event]) {
      stroke.points.push([(clientX - left) / width, (clientY - top) / width]);
      paint(this.#context, { ...stroke, points: stroke.points.slice(-2) });
    }
  }

  #finish(event) {
    const stroke = this.#unfinished;
    if (stroke?.pointerId !== event.pointerId) return;
    this.#unfinished = null;
    this.#commit([...this.strokes, stroke]);
  }

  #commit(strokes) {
    this.#history.splice(this.#position + 1, Infinity, strokes);
    this.#goTo(this.#position + 1);
  }

  #goTo(position) {
    this.#position = position;
    this.dispatchEvent(new Event("change"));
    this.#repaint();
  }

  #repaint() {
    const side = Math.round(this.#context.canvas.clientWidth * devicePixelRatio);
    paintAll(this.#context, side, this.strokes);
  }
}
