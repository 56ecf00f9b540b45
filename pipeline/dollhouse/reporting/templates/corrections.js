// Edits that are not applied yet. The browser keeps each until its piece is no longer what was edited.
const STORE = `dollhouse corrections ${location.pathname}`;
const stated = ({category, front, size}) => ({category, front, size});
const baseOf = piece => JSON.stringify([stated(piece), piece.isDoubtful]);
const edits = new Map();

function recallEdits() {
  const stored = new Map(JSON.parse(localStorage.getItem(STORE)));
  edits.clear();
  for (const piece of data.pieces) {
    if (stored.get(piece.id)?.base == baseOf(piece)) edits.set(piece.id, stored.get(piece.id));
  }
}

function current(piece) {
  return edits.get(piece.id) ?? stated(piece);
}

function edit(piece, changes) {
  const now = {...current(piece), ...changes, base: baseOf(piece)};
  const isChanged = now.isConfirmed || JSON.stringify(stated(now)) != JSON.stringify(stated(piece));
  if (isChanged) edits.set(piece.id, now);
  else edits.delete(piece.id);
  keepEdits();
}

function keepEdits() {
  localStorage.setItem(STORE, JSON.stringify([...edits]));
}

// How many sides further round than on its picture the piece's front now is.
function turnsOf(piece) {
  return (data.sides.indexOf(current(piece).front) - data.sides.indexOf(piece.front) + 4) % 4;
}

// The apostrophe keeps a spreadsheet from running an id as a formula; `catalog label` takes it off.
function corrections() {
  const cell = text => `"${(/^[=+\-@'\t\r]/.test(text) ? "'" + text : text).replaceAll('"', '""')}"`;
  const rows = data.pieces.filter(piece => edits.has(piece.id)).map(piece => {
    const {category, front, size} = current(piece), [width, depth, height] = piece.size;
    const isResized = `${size}` != `${turnsOf(piece) % 2 ? [depth, width, height] : piece.size}`;
    return [cell(piece.id), category, front, ...size.map(side => isResized ? side : "")].join();
  });
  return ["model,category,front,width,depth,height", ...rows].join("\r\n");
}
