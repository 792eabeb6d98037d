// The scene page: the map with its layers, and lists of routes and places that point into it.

const ROLES = [
  ["zone", "Zones"],
  ["entry", "Entries"],
  ["exit", "Exits"],
  ["stop", "Stops"],
  ["turn", "Turns"],
];

function showScene() {
  const withRole = (role) => scene.areas.filter((area) => area.role === role);
  const layers = [
    ["still", "Image", scene.still],
    ["tracks", "Training tracks", true],
    ["route", "Routes", scene.routes.length],
    ...ROLES.map(([role, title]) => [role, title, withRole(role).length]),
    ["names", "Names", scene.areas.length],
  ].filter(([, , exists]) => exists);
  const off = new Set();
  let singled = null; // the route or area that the pointer or the focus is on

  const redraw = responsive(byId("scene-map"), (width, height) => {
    const map = new SceneMap(width, height);
    const unless = (layer, draw) => !off.has(layer) && draw();
    const areas = scene.areas.filter((area) => !off.has(area.role));
    const scaleBar = map.scaleBar();
    const learned = svg(
      "g",
      { class: singled && "dimmed" },
      areas.map((area) => map.area(area)),
      unless("route", () => scene.routes.toReversed().map((route) => map.route(route))),
      unless("names", () => !singled && map.names(areas)),
    );
    const picture = map.picture(
      "The scene's training tracks, routes and places",
      unless("still", () => map.still()),
      unless("tracks", () => map.tracks()),
      [learned, singled && singledOut(map, singled), scaleBar],
    );
    replace(byId("scene-map"), picture);
  });

  const switches = layers.map(([layer, title]) => {
    const onclick = ({ currentTarget: button }) => {
      if (!off.delete(layer)) off.add(layer);
      button.ariaPressed = !off.has(layer);
      redraw();
    };
    return html("button", { class: `layer ${layer}`, "aria-pressed": true, onclick }, title);
  });
  replace(byId("layers"), switches);

  const entry = (item, name, kind) => {
    const single = (value) => () => ((singled = value), redraw());
    const [on, away] = [single(item), single(null)];
    const listeners = { onpointerenter: on, onfocus: on, onpointerleave: away, onblur: away };
    return html(
      "li",
      { class: kind, tabindex: 0, style: { "--share": item.share ?? 0 }, ...listeners },
      html("span", {}, name),
      item.share && html("span", { class: "muted" }, percent(item.share)),
    );
  };
  const list = (title, items) => items.length > 0 && [html("h2", {}, title), html("ul", {}, items)];
  const routeName = ({ origin, destination }) => [html("bdi", {}, origin), " → ", html("bdi", {}, destination)];
  const sampled = scene.tracks.length < report.trained_on ? `, of which ${scene.tracks.length} are drawn` : "";
  replace(
    byId("scene-index"),
    html("p", { class: "muted" }, `Learned from ${counted(report.trained_on, "track")}${sampled}.`),
    list("Routes, by share of tracks", scene.routes.map((route) => entry(route, routeName(route), "route"))),
    ROLES.map(([role, title]) => list(title, withRole(role).map((area) => entry(area, area.name, role)))),
  );
}

/** An area with its name, or a route with the places at its ends. */
function singledOut(map, item) {
  const isEnd = ({ role, name }) =>
    (role === "entry" && name === item.origin) || (role === "exit" && name === item.destination);
  const areas = item.path ? scene.areas.filter(isEnd) : [item];
  return [areas.map((area) => map.area(area)), item.path && map.route(item), map.names(areas)];
}
