// The activities page: each class's training tracks and vector fields.

const BACKDROP = 100; // tracks of any class, to show where in the scene this one is

function activityCard({ label, tracks, fields, watched }) {
  const holder = html("div", {
    class: "canvas map",
    style: { "aspect-ratio": clamp(scene.width / scene.height, 1.3, 2.4) },
  });
  responsive(holder, (width, height) => {
    const map = new SceneMap(width, height);
    const zones = scene.areas.filter(({ role }) => role === "zone");
    const picture = map.picture(
      `How ${label} moves`,
      map.still(),
      svg("g", { class: "dimmed" }, map.tracks(scene.tracks.slice(0, BACKDROP))),
      map.tracks(tracks.map((index) => scene.tracks[index])),
      zones.map((zone) => map.area(zone)),
      fields.map((field, index) => map.field(field, seriesColour(index))),
    );
    replace(holder, picture);
  });
  const unit = `${report.distance_unit || "units"}/${report.time_unit}`;
  const key = fields.map(({ speed }, index) => {
    const style = { "--kind": seriesColour(index) };
    return html("span", { class: "kind", style }, `Field ${index + 1}: ${figure(speed)} ${unit}`);
  });
  const note =
    watched != null && `${whole(watched)} of the ${counted(report.watched.tracks, "given track")}`;
  return card(html("bdi", {}, label), note, holder, html("p", { class: "tags" }, key));
}

function showActivities() {
  const byLabel = (a, b) => a.label.localeCompare(b.label, "en", { numeric: true });
  const note = report.activities.some(({ fields }) => fields.length)
    ? "A track of each activity switches among a few vector fields, one to a colour. Arrows " +
      "stand where a field was used in training, and are longer where it is faster."
    : "The training tracks of each activity. This classifier has no vector fields.";
  replace(
    byId("activities"),
    chapter("Activities", note, "large", report.activities.toSorted(byLabel).map(activityCard)),
  );
}
