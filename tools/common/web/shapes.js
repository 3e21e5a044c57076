// SPDX-License-Identifier: LGPL-2.1-or-later
// Shows a camera's picture, and its shapes over it. Users' text is only ever set as text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, 1000 * seconds));

// Like fetch(), but a refusal is an error with the server's words.
export async function request(path, query = {}, options = {}) {
  // Browsers refuse to fetch from a page's own address if that holds a password.
  const url = new URL(`${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const response = await fetch(url, options).catch(() => {
    throw new Error('The program does not answer.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// Resolves to the frame's size, and to whether newer pictures will come.
export async function loadPicture(image, camera) {
  const response = await request('picture', {camera});
  const previous = image.src;
  image.src = URL.createObjectURL(await response.blob());
  await image.decode().finally(() => URL.revokeObjectURL(previous));
  const stated = response.headers.get('X-Frame-Size')?.split('x').map(Number);
  return {size: stated ?? [image.naturalWidth, image.naturalHeight], live: response.headers.has('X-Live')};
}

// From the site file's form to one list. A ground point is a shape with one point.
export function listShapes({lines, zones, ground}) {
  const named = (kind, shapes) => Object.entries(shapes ?? {}).map(([name, shape]) => ({kind, name, ...shape}));
  const marks = (ground ?? []).map(([x, y, X, Y]) => ({kind: 'ground', points: [[x, y]], X, Y}));
  return [...named('line', lines), ...named('zone', zones), ...marks];
}

// In the units of the overlay, which are the screen's: marks keep their size on any picture.
export function toScreen(overlay, size, [x, y]) {
  return [(x * overlay.clientWidth) / size[0], (y * overlay.clientHeight) / size[1]];
}

export const middle = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

function label(overlay, [x, y], text, anchor = 'middle') {
  const width = 7 * text.length;
  const before = {start: 0, middle: width / 2, end: width}[anchor];
  const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
  return svg('text', {
    x: clamp(x, before + 4, overlay.clientWidth - width + before - 4),
    y: clamp(y, 12, overlay.clientHeight - 12),
    'text-anchor': anchor,
  }, text);
}

// An arrow to each side, with the name of a crossing that ends there.
function arrows(overlay, line, [a, b]) {
  const length = Math.hypot(b[0] - a[0], b[1] - a[1]) || 1;
  return [[line.left || 'left', 1], [line.right || 'right', -1]].flatMap(([name, sign]) => {
    const [u, v] = [(sign * (b[1] - a[1])) / length, (sign * (a[0] - b[0])) / length];
    const [x, y] = middle(a, b);
    const at = (out, along = 0) => [x + out * u - along * v, y + out * v + along * u];
    const anchor = Math.abs(u) < 0.5 ? 'middle' : u > 0 ? 'start' : 'end';
    return [
      svg('path', {d: `M${at(9)}L${at(28)}M${at(21, 5)}L${at(28)}L${at(21, -5)}`}),
      label(overlay, at(anchor === 'middle' ? 39 : 33), name, anchor),
    ];
  });
}

export function drawShape(overlay, size, shape, name = shape.name) {
  const points = shape.points.map((point) => toScreen(overlay, size, point));
  const [x, y] = points[0];
  const parts = {
    line: () => [svg('polyline', {points}), ...(points.length > 1 ? arrows(overlay, shape, points) : [])],
    zone: () => [svg('polygon', {points})],
    ground: () => [svg('path', {d: `M${x - 11},${y}h22M${x},${y - 11}v22`})],
  }[shape.kind]();
  return svg('g', {class: shape.kind}, ...parts, label(overlay, [x + 10, y - 14], name, 'start'));
}
