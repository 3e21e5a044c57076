// SPDX-License-Identifier: LGPL-2.1-or-later
// Draws a camera's lines, zones and ground points with a mouse or a finger, and saves them.
import {drawShape, html, listShapes, loadPicture, middle, request, sleep, svg, toScreen} from './shapes.js';

const REACH = 14; // screen pixels, from which a handle can be taken
const LEAST_POINTS = {line: 2, zone: 3, ground: 1};
const HINTS = {
  none: 'Drag a point to move it, or a small dot to add a point. Double-click a point to remove it.',
  line: 'Click where the line starts, and where it ends. An object is counted when its feet cross it.',
  zone: 'Click each corner of the zone. To finish, click the first corner again, or press Enter.',
  ground: 'Click a spot on flat ground whose place you know in metres. Four or more give speeds.',
};

const byId = (id) => document.getElementById(id);
const query = new URLSearchParams(location.search);
const camera = query.get('camera');
const image = byId('stage').querySelector('img');
const overlay = byId('stage').querySelector('svg');

let size; // of the picture that the shapes' points refer to
let shapes = [];
let saved; // the shapes as text, and the server's tag for them
let tag;
let draft; // the shape that is being drawn
let pointer; // where its next point would be
let dragged; // a point
const states = [];

function say(text, kind) {
  Object.assign(byId('message'), {textContent: text, className: `note ${kind}`, hidden: !text});
  if (text) byId('message').scrollIntoView({block: 'nearest'});
}

const groundPoints = () => shapes.filter((shape) => shape.kind === 'ground');
const nameOf = (shape) => shape.name ?? String(groundPoints().indexOf(shape) + 1 || '');
const isChanged = () => saved !== undefined && JSON.stringify(shapes) !== saved;

// Each point, and the middle of each edge, where a point can be added.
function listHandles() {
  return shapes.flatMap((shape) => {
    const {points} = shape;
    const edges = points.slice(0, shape.kind === 'zone' ? undefined : -1);
    return [
      ...points.map((point, index) => ({shape, point, index})),
      ...edges.map((point, index) => ({
        shape, point: middle(point, points[(index + 1) % points.length]), index: index + 1, isNew: true,
      })),
    ];
  });
}

function distance(a, b) {
  return Math.hypot(...toScreen(overlay, size, [a[0] - b[0], a[1] - b[1]]));
}

function findHandle(place) {
  const near = listHandles().filter(({point}) => distance(point, place) <= REACH);
  return near.sort((a, b) => distance(a.point, place) - distance(b.point, place))[0];
}

function paint() {
  byId('hint').textContent = HINTS[draft?.kind ?? 'none'];
  byId('undo').disabled = states.length < 2 && !draft;
  byId('save').disabled = !isChanged();
  for (const kind of Object.keys(LEAST_POINTS)) {
    byId(`add-${kind}`).setAttribute('aria-pressed', draft?.kind === kind);
    byId(`add-${kind}`).disabled = !size;
  }
  if (!size) return;

  const sketch = draft?.points.length ? [{...draft, points: [...draft.points, pointer]}] : [];
  const handles = draft ? draft.points.map((point) => ({point})) : listHandles();
  overlay.classList.toggle('drawing', Boolean(draft));
  overlay.replaceChildren(
    ...[...shapes, ...sketch].map((shape) => drawShape(overlay, size, shape, nameOf(shape))),
    ...handles.map(({point, isNew}) => {
      const [cx, cy] = toScreen(overlay, size, point);
      return svg('circle', {cx, cy, r: isNew ? 3.5 : 6});
    }),
  );
}

// Ends one step that can be undone.
function commit() {
  const state = JSON.stringify(shapes);
  if (state !== states.at(-1)) {
    states.push(state);
    say('');
  }
  paint();
}

function field(shape, key, title, type = 'text') {
  const oninput = ({target: {value}}) => {
    shape[key] = type === 'number' && value !== '' ? Number(value) : value.trim();
    paint();
  };
  const input = html('input', {name: key, type, step: 'any', value: shape[key] ?? '', oninput, onchange: commit});
  return html('label', {}, title, input);
}

function makeCard(shape) {
  const button = (text, change) => html('button', {onclick: () => { change(); list(); }}, text);
  const remove = button('Remove', () => shapes.splice(shapes.indexOf(shape), 1));
  const [title, buttons, fields] = {
    line: () => ['Line', [button('Swap sides', () => shape.points.reverse())],
      [field(shape, 'name', 'Name'), field(shape, 'left', 'One way'), field(shape, 'right', 'Other way')]],
    zone: () => ['Zone', [], [field(shape, 'name', 'Name'), field(shape, 'loiter', 'Loiters after (s)', 'number')]],
    ground: () => [`Ground point ${nameOf(shape)}`, [],
      [field(shape, 'X', 'X (metres)', 'number'), field(shape, 'Y', 'Y (metres)', 'number')]],
  }[shape.kind]();
  return html('div', {class: `card shape ${shape.kind}`},
    html('div', {class: 'row'}, html('h2', {}, title), ...buttons, remove), html('div', {class: 'row'}, ...fields));
}

function list() {
  const empty = html('p', {class: 'card quiet'}, 'A line counts who crosses it. A zone tells who is inside. Add one to begin.');
  byId('shapes').replaceChildren(...(shapes.length ? shapes.map(makeCard) : [empty]));
  commit();
}

function finishDraft() {
  if (draft?.points.length >= LEAST_POINTS[draft?.kind]) shapes.push(draft);
  draft = undefined;
  list();
}

function startDraft(kind) {
  const again = draft?.kind === kind;
  finishDraft();
  if (again) return;
  let number = 1;
  while (shapes.some(({name}) => name === `${kind}${number}`)) number++;
  const name = `${kind}${number}`;
  draft = {kind, points: [], ...{line: {name, left: 'in', right: 'out'}, zone: {name}}[kind]};
  paint();
}

function placeOf(event) {
  const {left, top, width, height} = overlay.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height]
    .map((share, axis) => Math.round(size[axis] * Math.max(0, Math.min(share, 1))));
}

function addPoint(place) {
  const {points, kind} = draft;
  const isRepeat = [points[0], points.at(-1)].some((point) => point && distance(point, place) <= REACH);
  if (!isRepeat) points.push(place);
  pointer = place;
  if (points.length >= LEAST_POINTS[kind] && (isRepeat || kind !== 'zone')) finishDraft();
  paint();
}

overlay.onpointerdown = (event) => {
  if (!size || event.button !== 0) return;
  overlay.setPointerCapture(event.pointerId);
  if (draft) return addPoint(placeOf(event));
  const handle = findHandle(placeOf(event));
  if (handle?.isNew) handle.shape.points.splice(handle.index, 0, placeOf(event));
  dragged = handle?.shape.points[handle.index];
  paint();
};

overlay.onpointermove = (event) => {
  if (!size) return;
  pointer = placeOf(event);
  dragged?.splice(0, 2, ...pointer);
  overlay.classList.toggle('on-handle', !draft && Boolean(findHandle(pointer)));
  if (draft || dragged) paint();
};

overlay.onpointerup = overlay.onpointercancel = (event) => {
  // A line can also be drawn in one stroke.
  if (event.type === 'pointerup' && draft?.kind === 'line' && draft.points.length) addPoint(placeOf(event));
  if (dragged) commit();
  dragged = undefined;
};

overlay.ondblclick = (event) => {
  const {shape, index, isNew} = (size && !draft && findHandle(placeOf(event))) || {};
  // Not the double click that has just finished a zone.
  const isOld = states.at(-2) && JSON.parse(states.at(-2)).length === shapes.length || !isChanged();
  if (shape && !isNew && isOld && shape.points.length > LEAST_POINTS[shape.kind]) shape.points.splice(index, 1);
  commit();
};

function undo() {
  if (!draft && states.length > 1) {
    states.pop();
    shapes = JSON.parse(states.at(-1));
  }
  draft = undefined;
  list();
}

function toSiteForm() {
  const names = shapes.flatMap(({name}) => name ?? []);
  if (names.includes('') || new Set(names).size < names.length) {
    throw new Error('Each line and zone needs a name of its own.');
  }
  if (groundPoints().some(({X, Y}) => typeof X !== 'number' || typeof Y !== 'number')) {
    throw new Error('Each ground point needs its X and Y in metres.');
  }
  const named = (wanted) => {
    const entries = shapes.filter(({kind}) => kind === wanted).map(({name, points, left, right, loiter}) =>
      [name, {points, left: left || undefined, right: right || undefined, loiter: loiter || undefined}]);
    return entries.length ? Object.fromEntries(entries) : null;
  };
  const ground = groundPoints().map(({points, X, Y}) => [...points[0], X, Y]);
  return {size, lines: named('line'), zones: named('zone'), ground: ground.length ? ground : null};
}

async function save() {
  finishDraft();
  try {
    const state = JSON.stringify(shapes);
    const headers = {'Content-Type': 'application/json', 'If-Match': tag};
    const response = await request('shapes', {camera}, {method: 'PUT', headers, body: JSON.stringify(toSiteForm())});
    [saved, tag] = [state, response.headers.get('ETag')];
    say('Saved in the site file.', 'good');
  } catch (error) {
    say(`Not saved: ${error.message}`, 'bad');
  }
  paint();
}

async function showPictures() {
  for (let live = true; live; await sleep(0.5)) {
    try {
      if (document.hidden) continue;
      const picture = await loadPicture(image, camera);
      size ??= picture.size;
      live = picture.live;
      delete byId('stage').dataset.problem;
      byId('stage').style.setProperty('--aspect', picture.size[0] / picture.size[1]);
      paint();
    } catch (error) {
      byId('stage').dataset.problem = error.message;
    }
  }
}

document.title = byId('title').textContent = `${camera}: lines and zones`;
byId('back').hidden = !query.has('back');
byId('undo').onclick = undo;
byId('save').onclick = save;
for (const kind of Object.keys(LEAST_POINTS)) byId(`add-${kind}`).onclick = () => startDraft(kind);
new ResizeObserver(paint).observe(byId('stage'));
window.onbeforeunload = (event) => { if (isChanged()) event.preventDefault(); };
window.onkeydown = (event) => {
  if (!draft || !['Enter', 'Escape'].includes(event.key)) return;
  event.preventDefault();
  if (event.key === 'Enter') finishDraft();
  else undo();
};

try {
  const response = await request('shapes', {camera});
  const stored = await response.json();
  [size, shapes, tag] = [stored.size, listShapes(stored), response.headers.get('ETag')];
  saved = JSON.stringify(shapes);
  list();
  showPictures();
} catch (error) {
  say(error.message, 'bad');
}
