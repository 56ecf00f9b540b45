// One room. Its model and plans come from a script, since a page opened from disk cannot fetch files.
const CAPTIONS = {
  photo: "",
  overlay: "The fitted pieces over the photo, each kind in its colour.",
  depth: "Distance from the camera: red is near, blue is far.",
  normals: "Which way surfaces face: red is right, green is down, and blue is away.",
};
const HINT = "Drag to turn; two fingers or Shift to pan; pinch or scroll to zoom. Tap a piece for its size.";
const detail = byId("detail"), canvas = detail.querySelector("canvas"), waiting = new Map();
let viewer, shown = {}, fromPhoto = false;

function loaded(id, details) {
  waiting.get(id)?.(details);
}

function detailsOf(room) {
  return new Promise((resolve, onerror) => {
    waiting.set(room.id, resolve);
    document.head.append(make("script", {src: picture(room.script), onerror, onload: ({target}) => target.remove()}));
  });
}

function pieceRow(item, size) {
  const product = [item.title, item.product_id, item.credit].filter(Boolean).join(" · ");
  const cells = [
    [chip(item.category), make("small", {className: "users"}, product && ` ${product}`)], [size],
    [item.score?.toFixed(2) ?? ""], [item.visible === 0 ? "hidden" : item.visible ? `${Math.round(100 * item.visible)}%` : ""],
  ];
  const row = make("tr", {onclick: () => pick(item.name)}, ...cells.map(children => make("td", {}, ...children)));
  row.dataset.name = item.name ?? "";
  return row;
}

function pick(name) {
  const {objects, scale_interval} = shown.details, item = objects.find(item => item.name == name);
  const score = item?.score ? `, score ${item.score.toFixed(2)}` : "";
  const hint = viewer ? HINT : "This browser has no WebGL, so this is a still picture.";
  byId("picked").textContent = item ? `${spaced(item.category)}: ${sides(item.size, scale_interval, state().units)}${score}` : hint;
  for (const row of detail.querySelectorAll("tbody tr")) row.ariaSelected = row.dataset.name == name;
  viewer?.select(name);
}

function showFacts({room, details}, {units}) {
  const size = metres => sides(metres, details.scale_interval, units);
  const summary = `Floor ${atLeast(room.area, units)}; free ${atLeast(room.free_area, units)}. Confidence ${room.confidence.toFixed(2)}.`;
  const lines = [summary, columnsOf(room), ...details.conflicts].filter(Boolean);
  byId("facts").replaceChildren(make("b", {}, spaced(room.room_type)), ...lines.flatMap(line => [make("br"), line]));
  byId("plan").src = `data:image/svg+xml,${encodeURIComponent(details.plans[units] ?? details.plans.metric)}`;
  detail.querySelector("tbody").replaceChildren(
    ...details.objects.map(item => pieceRow(item, size(item.size))),
    ...details.openings.map(({kind, start, end, bottom, top, score}) =>
      pieceRow({category: kind, score}, size([Math.hypot(end[0] - start[0], end[1] - start[1]), top - bottom]))));
  pick();
}

function showPictures(room, {photo, layer}) {
  const number = room.views[photo] ? Number(photo) : 0, {pictures, has_photo} = room.views[number];
  detail.querySelector("h2").textContent = room.names[number];
  byId("view").replaceChildren(...room.views.map((_, i) => new Option(`Photo ${i + 1} of ${room.views.length}`, i)));
  Object.assign(byId("view"), {value: number, hidden: room.views.length < 2});
  for (const tab of detail.querySelectorAll("[data-layer]")) tab.ariaPressed = tab.dataset.layer == layer;
  for (const [id, name] of [["layer", layer], ["still", "model"], ["compared", "photo"]]) {
    byId(id).src = picture(pictures[name] ?? pictures.photo);
  }
  byId("caption").textContent = [has_photo ? "" : "The photo is gone.", CAPTIONS[layer]].join(" ").trim() || room.names[number];
  return room.views[number].camera;
}

function aim() {
  const isCompared = fromPhoto || !viewer;
  byId("inside").ariaPressed = isCompared;
  byId("compared").hidden = byId("wipe").hidden = !isCompared;
  byId("compared").style.clipPath = `inset(0 ${100 - byId("wipe").value}% 0 0)`;
  if (shown.details) viewer?.aim(shown.camera, fromPhoto);
}

async function showRoom(room, now) {
  if (!room) return detail.close();
  if (!detail.open) detail.showModal();
  if (viewer === undefined) viewer = Viewer.on(canvas, pick);
  canvas.hidden = byId("outside").hidden = !viewer;
  byId("still").hidden = !!viewer;
  const camera = showPictures(room, now), mine = shown = shown.room == room && shown.details ? shown : {room};
  if (!mine.details) {
    const details = await detailsOf(room).catch(() => null), parts = details && viewer && await readGlb(details.glb);
    if (shown != mine) return;
    if (!details) return byId("picked").textContent = "This room's file is missing. Keep the folder “pictures” beside the page.";
    viewer?.show(parts, details.size);
    mine.details = details;
  }
  if (mine.camera != camera) aim(mine.camera = camera);
  showFacts(mine, now);
}

function step(by) {
  const rooms = listed.length ? listed : data.rooms;
  go({room: rooms.at((rooms.indexOf(shown.room) + by) % rooms.length).id, photo: "0"}, true);
}

detail.onclick = ({target}) => {
  if (target.dataset.layer) go({layer: target.dataset.layer}, true);
  if (target.dataset.step) step(Number(target.dataset.step));
};
detail.onkeydown = ({key, target}) => {
  if (!target.matches("input, select") && /^Arrow(Left|Right)$/.test(key)) step(key == "ArrowLeft" ? -1 : 1);
};
detail.oncancel = byId("close").onclick = () => go({room: "", photo: "0"});
byId("view").onchange = ({target}) => go({photo: target.value}, true);
byId("outside").onclick = () => aim(fromPhoto = false);
byId("inside").onclick = () => aim(fromPhoto = true);
byId("wipe").oninput = aim;
