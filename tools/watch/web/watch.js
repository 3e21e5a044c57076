// SPDX-License-Identifier: LGPL-2.1-or-later
// Shows each camera's picture and health, and the recent events. It asks for nothing while it is hidden.
import {drawShape, html, listShapes, loadPicture, request, sleep, svg} from './shapes.js';

const STATUS_PAUSE = 1; // seconds
const PICTURE_PAUSE = {quiet: 0.5, moving: 0.15};

const byId = (id) => document.getElementById(id);
const cards = new Map(); // by the camera's name
const rows = new Map(); // by the event's id

function stateOf({up, motion, recording, troubles}) {
  if (!up) return troubles.some((text) => text.startsWith('down: ')) ? ['Down', 'bad'] : ['Connecting', 'quiet'];
  if (recording || motion) return [recording ? 'Recording' : 'Motion', 'warn'];
  return ['Watching', 'good'];
}

function isInView(element) {
  const {top, bottom} = element.getBoundingClientRect();
  return !document.hidden && bottom > 0 && top < innerHeight;
}

class Card {
  constructor(name) {
    this.image = html('img', {alt: `The picture of ${name}`});
    this.overlay = svg('svg', {});
    this.stage = html('div', {class: 'stage'}, this.image, this.overlay);
    this.state = html('span', {});
    this.troubles = html('div', {class: 'troubles stack bad'});
    const link = html('a', {href: `draw.html?${new URLSearchParams({camera: name, back: ''})}`}, 'Lines and zones');
    this.element = html('section', {class: 'card camera'},
      html('div', {class: 'row'}, html('h2', {}, name), this.state, link), this.stage, this.troubles);
    new ResizeObserver(() => this.paint()).observe(this.stage);
  }

  update(camera) {
    const [text, kind] = stateOf(camera);
    const isNew = !this.camera;
    this.camera = camera;
    Object.assign(this.state, {textContent: text, className: `state ${kind}`});
    this.troubles.replaceChildren(...camera.troubles.map((trouble) => html('p', {}, trouble.replace(/^down: /, ''))));
    if (!camera.up) this.stage.dataset.problem = 'No picture';
    this.paint();
    if (isNew) this.showPictures();
  }

  paint() {
    const shapes = this.size ? listShapes(this.camera.shapes).filter(({kind}) => kind !== 'ground') : [];
    this.overlay.replaceChildren(...shapes.map((shape) => drawShape(this.overlay, this.camera.shapes.size ?? this.size, shape)));
  }

  async showPictures() {
    for (; this.element.isConnected; await sleep(PICTURE_PAUSE[this.camera.motion ? 'moving' : 'quiet'])) {
      if (!this.camera.up || !isInView(this.stage)) continue;
      try {
        const isFirst = !this.size;
        ({size: this.size} = await loadPicture(this.image, this.camera.name));
        this.stage.style.setProperty('--aspect', this.size[0] / this.size[1]);
        delete this.stage.dataset.problem;
        if (isFirst) this.paint();
      } catch (error) {
        this.stage.dataset.problem = error.message;
      }
    }
  }
}

function describe({type, label, name, direction, to, seconds, speed}) {
  const deed = {
    start: 'appears',
    cross: `crosses ${name}: ${direction ?? to}`,
    enter: `enters ${name}`,
    loiter: `loiters in ${name}`,
    leave: `leaves ${name} after ${Math.round(seconds)} s`,
  }[type] ?? `in ${name}`;
  return `${label} ${deed}${speed ? `, at ${Math.round(speed)} km/h` : ''}`;
}

function makeRow(event) {
  const href = `snapshot?id=${event.id}`;
  const picture = event.snapshot
    ? html('a', {href, target: '_blank'}, html('img', {src: href, alt: 'Snapshot', loading: 'lazy'}))
    : html('span', {});
  return html('div', {class: 'card event'}, picture, html('div', {},
    html('p', {}, describe(event)), html('p', {class: 'quiet'}, `${event.camera}, ${new Date(event.time).toLocaleString()}`)));
}

// Makes `known` hold just these keys, and `parent` their elements. Those that stay are not made again.
function arrange(parent, known, items, keyOf, make) {
  const wanted = items.map((item) => [keyOf(item), known.get(keyOf(item)) ?? make(item)]);
  const elements = wanted.map(([, value]) => value.element ?? value);
  known.clear();
  for (const [key, value] of wanted) known.set(key, value);
  if (elements.length !== parent.children.length || elements.some((element, i) => element !== parent.children[i])) {
    parent.replaceChildren(...elements);
  }
}

function show({cameras, events}) {
  arrange(byId('cameras'), cards, cameras, ({name}) => name, ({name}) => new Card(name));
  arrange(byId('events'), rows, events, ({id}) => id, makeRow);
  for (const camera of cameras) cards.get(camera.name).update(camera);
  byId('no-events').hidden = events.length > 0;
  const up = cameras.filter((camera) => camera.up).length;
  return [`${up} of ${cameras.length} up`, up === cameras.length ? 'good' : 'bad'];
}

for (; ; await sleep(STATUS_PAUSE)) {
  if (document.hidden) continue;
  const [textContent, className] = await request('status')
    .then((response) => response.json()).then(show, (error) => [error.message, 'bad']);
  Object.assign(byId('summary'), {textContent, className});
}
