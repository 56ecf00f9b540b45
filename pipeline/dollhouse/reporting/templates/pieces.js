// The catalog's pieces, each with the controls that correct it.
const DEFAULTS = {list: "pieces", text: "", category: "", only: "", most: "120"};
const ONLY = {own: piece => piece.isOwn, doubtful: piece => piece.isDoubtful, changed: piece => edits.has(piece.id)};
const controls = byId("controls");

function matches(piece, {text, category, only}) {
  const words = [piece.id, piece.title, piece.product, piece.source].join("\n").toLowerCase();
  return text.toLowerCase().split(/\s+/).every(word => words.includes(word))
    && (!category || piece.category == category) && (ONLY[only]?.(piece) ?? true);
}

function editor(piece, card, image) {
  const choice = (name, ariaLabel, values, wording) =>
    make("select", {name, ariaLabel}, ...values.map(value => new Option(wording(value), value)));
  const category = choice("category", "Category", data.categories, spaced);
  const front = choice("front", "Its real front", data.sides, side => side == "front" ? "front as built" : `front is its ${side}`);
  const sides = ["width", "depth", "height"].map(name => make("input", {name, type: "number", min: 0.001, max: 6, step: "any", required: true}));
  const confirmed = make("input", {name: "confirmed", type: "checkbox"});
  const show = () => {
    const now = current(piece);
    [category.value, front.value, confirmed.checked] = [now.category, now.front, !!now.isConfirmed];
    sides.forEach((input, axis) => input.value = now.size[axis]);
    image.style.translate = `${-25 * turnsOf(piece)}%`;
    card.classList.toggle("changed", edits.has(piece.id));
  };
  card.oninput = ({target}) => {
    const size = sides.map((input, axis) => input.validity.valid ? input.valueAsNumber : current(piece).size[axis]);
    const isSideways = (data.sides.indexOf(front.value) - data.sides.indexOf(current(piece).front)) % 2;
    if (isSideways) [size[0], size[1]] = [size[1], size[0]];
    edit(piece, {category: category.value, front: front.value, size, isConfirmed: confirmed.checked});
    if (target.type != "number") show();
    showSaving();
  };
  card.onchange = show;
  show();
  return [
    make("p", {}, category, " ", front),
    make("p", {className: "sizes"}, ...sides.map(input => make("label", {}, `${input.name}, m`, input))),
    make("p", {hidden: !piece.isDoubtful}, make("label", {}, confirmed, "The guess is right")),
  ];
}

function pieceCard(piece) {
  const image = make("img", {loading: "lazy", src: piece.picture, alt: ""});
  const names = [piece.product && `product ${piece.product}`, piece.title && piece.title != piece.id && `id ${piece.id}`, piece.source];
  const card = make("div", {className: `panel card${piece.isDoubtful ? " doubtful" : ""}`},
    make("div", {className: "preview"}, image),
    make("p", {className: "users"}, make("b", {}, piece.title ?? piece.id), make("br"), make("small", {}, names.filter(Boolean).join(" · "))));
  const facts = make("p", {}, `${spaced(piece.category)}, ${piece.size.map(side => side.toFixed(2)).join(" × ")}\u00a0m`);
  card.append(...piece.isOwn ? editor(piece, card, image) : [facts]);
  card.append(...piece.notes.map(note => make("p", {className: "users"}, make("small", {className: "notes"}, note))));
  return card;
}

function showSaving() {
  byId("saving").hidden = !edits.size;
  byId("save").textContent = `Save ${edits.size} to corrections.csv`;
}

function showPage() {
  const now = state(), pieces = data.pieces.filter(piece => matches(piece, now));
  showList(now.list);
  for (const name of ["text", "category", "only"]) {
    if (controls[name].value != now[name]) controls[name].value = now[name];
  }
  byId("count").textContent = `${pieces.length} of ${data.pieces.length}`;
  byId("cards").replaceChildren(...pieces.slice(0, now.most).map(pieceCard));
  byId("further").hidden = pieces.length <= now.most;
  showSaving();
}

controls.oninput = ({target}) => go({...Object.fromEntries(new FormData(controls)), most: DEFAULTS.most}, target.name == "text");
controls.onsubmit = event => event.preventDefault();
byId("further").onclick = () => go({most: Number(state().most) + 2 * DEFAULTS.most}, true);
byId("save").onclick = () => make("a", {
  href: URL.createObjectURL(new Blob(["\ufeff" + corrections()], {type: "text/csv"})), download: "corrections.csv",
}).click();
byId("discard").onclick = () => {
  if (!confirm(`Discard the edits to ${edits.size} pieces?`)) return;
  edits.clear();
  keepEdits();
  showPage();
};
addEventListener("hashchange", showPage);
for (const change of ["pageshow", "storage"]) addEventListener(change, () => showPage(recallEdits()));
