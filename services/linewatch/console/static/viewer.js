// Zooms a frame down to its pixels, by wheel, fingers, buttons or keys.
const MAX_SCALE = 48;
const stage = document.querySelector(".stage");

function start() {
  const picture = stage.querySelector("img"), outlines = stage.querySelector("svg");
  const readout = document.querySelector(".viewer output");
  const width = picture.naturalWidth, height = picture.naturalHeight;
  const fitted = () => Math.min(stage.clientWidth / width, stage.clientHeight / height);
  const between = (low, value, high) => Math.min(Math.max(value, low), high);
  const allowed = (wanted) => between(Math.min(fitted(), 1), wanted, MAX_SCALE);
  // The frame's point at the middle of the stage, and screen pixels for each of the frame's.
  let x = width / 2, y = height / 2, scale = fitted();
  // What was asked for. Near an edge, it reaches the middle only once we are close enough.
  let aim = [x, y];

  function show(toX, toY, toScale) {
    aim = [toX, toY];
    scale = allowed(toScale);
    const [across, down] = [stage.clientWidth / scale, stage.clientHeight / scale];
    x = across >= width ? width / 2 : between(across / 2, toX, width - across / 2);
    y = down >= height ? height / 2 : between(down / 2, toY, height - down / 2);
    const [left, top] = [x - across / 2, y - down / 2];
    picture.style.transform = `scale(${scale}) translate(${-left}px, ${-top}px)`;
    outlines.setAttribute("viewBox", `${left} ${top} ${across} ${down}`);
    stage.classList.toggle("close", scale >= 3);
    readout.value = `${Math.round(scale * 100)}% at ${Math.floor(x)}, ${Math.floor(y)}`;
  }

  // The point under the pointer stays where it is.
  function zoomAt(clientX, clientY, factor) {
    const box = stage.getBoundingClientRect(), next = allowed(scale * factor);
    const shift = 1 / scale - 1 / next;
    show(x + (clientX - box.x - box.width / 2) * shift, y + (clientY - box.y - box.height / 2) * shift, next);
  }

  const zoom = (toScale) => show(...aim, toScale);
  const move = (right, down) => show(x + right / scale, y + down / scale, scale);
  const keys = {
    "+": () => zoom(scale * 2), "=": () => zoom(scale * 2), "-": () => zoom(scale / 2),
    0: () => zoom(fitted()), 1: () => zoom(1),
    ArrowLeft: () => move(-80, 0), ArrowRight: () => move(80, 0),
    ArrowUp: () => move(0, -80), ArrowDown: () => move(0, 80),
  };
  stage.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomAt(event.clientX, event.clientY, Math.exp(-between(-100, event.deltaY, 100) / 250));
  }, { passive: false });
  stage.addEventListener("dblclick", (event) => zoomAt(event.clientX, event.clientY, 3));

  const fingers = new Map();
  stage.addEventListener("pointerdown", (event) => {
    stage.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, event);
  });
  stage.addEventListener("lostpointercapture", (event) => fingers.delete(event.pointerId));
  stage.addEventListener("pointermove", (event) => {
    const before = fingers.get(event.pointerId);
    if (!before) return;
    fingers.set(event.pointerId, event);
    const other = [...fingers.values()].find((finger) => finger !== event);
    if (!other) return move(before.clientX - event.clientX, before.clientY - event.clientY);
    const reach = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
    zoomAt(other.clientX, other.clientY, reach(event) / reach(before));
  });

  document.addEventListener("click", ({ target }) => {
    const { zoom: key, toggle, outline } = target.dataset;
    if (key) keys[key]();
    if (toggle) target.setAttribute("aria-pressed", stage.classList.toggle(toggle));
    if (outline) {
      const box = document.getElementById(outline).getBBox();
      const room = Math.min(stage.clientWidth / box.width, stage.clientHeight / box.height);
      show(box.x + box.width / 2, box.y + box.height / 2, room * 0.8);
      stage.scrollIntoView({ block: "nearest" });
    }
  });
  stage.classList.add("ready", "alarms");
  let fit = scale;
  new ResizeObserver(() => zoom(scale / fit * (fit = fitted()))).observe(stage);
}

if (stage) {
  const picture = stage.querySelector("img");
  if (picture.complete && picture.naturalWidth) start();
  else picture.addEventListener("load", start, { once: true });
}
