"""Against a real mosquitto."""

import json
import signal
import subprocess

import pytest

import offpath
from live.rig import csv_of, until
from live.vendors import deepstream, frigate
from offpath import testing
from offpath.live.mqtt import Access, Address, Connection
from offpath.live.sources.broker import Mqtt


def test_rows_come_in_and_events_go_out(broker, watch, model_file, loiterer):
    rows, enough = loiterer
    client = broker.client("out/#")
    running = watch(
        model_file,
        f"{broker.url}/in/{{camera}}",
        "--publish",
        f"{broker.url}/out/{{camera}}/{{event}}",
    )
    running.says("listening")
    for payload in [b"\xff{", b"{" * (2 << 20), csv_of(rows[: enough - 1])]:
        client.publish("in/hall", payload, qos=1)
    last = dict(zip(("track_id", "t", "x", "y"), rows[enough - 1], strict=True))
    client.publish("in/hall", json.dumps(last), qos=1)
    until(lambda: client.received)
    assert running.finish(signal.SIGTERM) == 0
    until(lambda: len(client.received) == 2)
    assert [topic for topic, _ in client.received] == ["out/hall/alert", "out/hall/end"]
    assert [event for _, event in client.received] == running.events
    assert "1 malformed, 1 oversized" in running.log[-1]


def test_a_fleet_gives_each_camera_and_class_its_model(
    broker, watch, model_file, lobby_tracks, tmp_path
):
    offpath.fit(lobby_tracks[:30], {"detectors": {"directness": {}}}).save(tmp_path / "cars")
    (tmp_path / "fleet.yaml").write_text(f"""
defaults:
  model: lobby.offpath
cameras:
  lobby:
  gate:
    classes:
      person:
      vehicle: {{includes: [car, truck], model: cars}}
sources:
  - url: {broker.url}/frigate/events
  - url: {broker.url}/deepstream
sinks:
  - {{use: file, path: ends.jsonl, events: [end]}}
""")
    status = tmp_path / "status.json"
    client, running = broker.client(), watch(tmp_path / "fleet.yaml", "--status", status)
    running.says("listening to deepstream")
    path = [[[15, y], 100 + y] for y in range(1, 9)]
    for camera in ("lobby", "garden"):
        client.publish("frigate/events", json.dumps(frigate("end", path, camera=camera)), qos=1)
    for y in range(1, 9):
        objects = [f"{n}|15|0|15|{y}|{name}" for n, name in enumerate(["Person", "Car", "Dog"])]
        client.publish("deepstream", json.dumps(deepstream(y, 100 + y, objects)), qos=1)
    until(lambda: json.loads(status.read_text())["points"] == 24)
    assert running.finish(signal.SIGTERM) == 0
    ends = [json.loads(line) for line in (tmp_path / "ends.jsonl").read_text().splitlines()]
    assert ends == running.of("end")
    assert {(end["camera"], end.get("object_class"), bool(end["label"])) for end in ends} == {
        ("lobby", "person", True),
        ("gate", "person", True),
        ("gate", "vehicle", False),
    }
    assert json.loads(status.read_text())["passed_over"] == 16
    log = "".join(running.log)
    assert log.count("camera 'garden'") == log.count("class is 'Dog'") == 1


def test_someone_stationary_raises_an_alert_with_no_further_message(
    broker, watch, tmp_path, lobby_tracks
):
    model = offpath.fit(lobby_tracks[:100], {"detectors": {"dwell": {}}}, false_alarm_rate=0.1)
    model.save(model_file := tmp_path / "dwell.offpath")
    path = [[[15 + x, 0.5 + 0.7 * x], 100 + x] for x in range(6)]
    for_ever = [("a", t, *point) for point, t in path]
    for_ever += [("a", t, *path[-1][0]) for t in range(106, 300)]
    monitor = model.monitor()
    due = next(e.t for n, t, *xy in for_ever for e in monitor.update(t, [n], [xy]))
    client, running = broker.client(), watch(model_file, f"{broker.url}/frigate/events")
    running.says("listening")
    message = frigate("new", path, frame_time=due - 0.1, stationary=True)
    client.publish("frigate/events", json.dumps(message), qos=1)
    (alert,) = until(lambda: running.of("alert"))
    assert (alert["t"], alert["kind"]) == (due, "loitering")


def test_alerts_raised_while_the_broker_is_down_arrive_after_it(
    start_broker, watch, model_file, loiterer, tmp_path
):
    broker = start_broker(
        "allow_anonymous true", "persistence true", f"persistence_location {tmp_path}/"
    )
    broker.client("out", "operator")
    rows, enough = loiterer
    piped = watch(model_file, "--publish", f"{broker.url}/out", "--timeout", 600)
    subscribed = watch(model_file, f"{broker.url}/in")
    piped.send(csv_of(rows[:5]) + "?\n")
    piped.says("line 7")
    subscribed.says("listening")
    broker.stop()
    piped.says("is gone")
    piped.send(csv_of(rows[5:enough], ""))
    alerts = until(lambda: piped.of("alert"))
    broker.start()
    client = broker.client("out", "operator")
    assert [event for _, event in until(lambda: client.received)] == alerts
    subscribed.says("connected to")
    client.publish("in", csv_of(rows[:enough]), qos=1)
    assert until(lambda: subscribed.of("alert")) == alerts


def test_sigterm_is_clean_while_the_broker_is_awaited(broker, watch, model_file, tmp_path):
    broker.stop()
    running = watch(model_file, f"{broker.url}/in", "--status", status := tmp_path / "status.json")
    until(status.exists)
    assert running.finish(signal.SIGTERM) == 0


def test_tls_and_passwords(start_broker, watch, run, model_file, tmp_path, monkeypatch):
    key, certificate, passwords = (tmp_path / name for name in ("key", "certificate", "passwords"))
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "ann", "s3cret"], check=True)
    broker = start_broker(f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}")
    url = broker.url.replace("mqtt", "mqtts") + "/in"

    monkeypatch.setenv("OFFPATH_MQTT_USERNAME", "ann")
    monkeypatch.setenv("OFFPATH_MQTT_PASSWORD", "s3cret?")
    for arguments, words in [
        ([url], "certificate verify failed"),
        ([url, "--ca-file", certificate], "refused the connection"),
        ([f"{broker.url}/in"], "mqtts://"),
        ([url.replace("//", "//ann:s3cret@")], "must not hold credentials"),
    ]:
        done = run(model_file, *arguments)
        assert (done.status, done.log.count("\n")) == (2, 1)
        assert words in done.log
        assert "s3cret" not in done.log

    monkeypatch.setenv("OFFPATH_MQTT_PASSWORD", "s3cret")
    running = watch(model_file, url, "--ca-file", certificate)
    running.says("listening")
    client = broker.client(login=("ann", "s3cret"), ca_file=certificate)
    client.publish("in", '{"track_id": 7, "t": 0, "x": 15, "y": 1, "end": true}', qos=1)
    until(lambda: running.of("end"))
    assert "s3cret" not in "".join(running.log)


def test_a_password_leaves_the_machine_unencrypted_only_on_request(monkeypatch):
    monkeypatch.setenv("OFFPATH_MQTT_USERNAME", "ann")
    monkeypatch.setenv("OFFPATH_MQTT_PASSWORD", "s3cret")
    monkeypatch.setattr("offpath.live.mqtt.LOOPBACK", ())
    address = Address.of("mqtt://127.0.0.1/in")
    with pytest.raises(offpath.InputError, match="unencrypted"):
        Connection(address, Access())
    assert Connection(address, Access(password_in_clear=True)).client.password == "s3cret"


@pytest.mark.parametrize(
    "topic", ["tracks/#", "tracks/+", "tracks/{camera}", "$share/all/tracks/{camera}"]
)
@pytest.mark.parametrize("only", [None, "south"])
def test_topics_are_never_merged(watch, broker, model_file, topic, only):
    client = broker.client()
    running = watch(model_file, f"{broker.url}/{topic}", *(["--camera", only] if only else []))
    running.says("listening")
    for step in range(3):
        client.publish("tracks/north", f"7,{step / 10},15,1", qos=1)
        client.publish("tracks/south", f"7,{step / 10},2,9", qos=1)
    client.publish("tracks/south", "{ the end", qos=1)
    running.says("bad JSON")
    assert running.finish(signal.SIGTERM) == 0
    expected = {"south": 2} if only else {"north": 15, "south": 2}
    assert {end["camera"]: end["x"] for end in running.of("end")} == expected
    assert "late" not in running.log[-1]


def test_the_transport_keeps_its_contract(broker):
    client = broker.client()
    testing.check(
        Mqtt(), url=f"{broker.url}/in", publish=lambda data: client.publish("in", data, qos=1)
    )
