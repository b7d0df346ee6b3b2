// The figures, the weather's sliders and a recording's controls.
import { element, input, Slider, write } from "./dom";
import { ask, type Status } from "./host";
import type { Link } from "./link";

const COMPRESSION_SAMPLES = 20;
const ROOMY_PIXELS = 1100;
const RAMP_SECONDS = 4;

function showFigures(link: Link): void {
  const history: Status[] = [];
  link.listen((status) => {
    history.push(status);
    if (history.length > COMPRESSION_SAMPLES) history.shift();
    const raw = status.rawBytes - history[0].rawBytes;
    const coded = status.codedBytes - history[0].codedBytes;
    const live = status.state === "connected" && !status.playback?.ended;
    write("world", status.world?.name ?? "");
    write("bandwidth", `${status.kbps.toFixed(0)} kbit/s`);
    write("frame-age", live ? `${(1000 * status.frameAge).toFixed(0)} ms` : "–");
    write("compression", coded > 0 ? `${(raw / coded).toFixed(0)} to 1` : "–");
    write("tick-time", live ? `${(1000 * status.tickTime).toFixed(1)} ms` : "–");
  });
}

function showWeather(link: Link): void {
  element<HTMLDetailsElement>("weather").open = innerWidth >= ROOMY_PIXELS;
  const [speed, from, gusts] = [
    ["speed", "speedMps"],
    ["from", "fromDeg"],
    ["gusts", "gustiness"],
  ].map(
    ([id, field]) =>
      new Slider(id, RAMP_SECONDS + 1, (value) => {
        link.send({ setWeather: { weather: { [field]: value }, rampS: RAMP_SECONDS } });
      }),
  );
  link.listen(({ weather, playback }) => {
    element("weather").hidden = weather === null;
    if (weather === null) return;
    const [east, north] = weather.velocity;
    const degrees = ((Math.atan2(-east, -north) * 180) / Math.PI + 360) % 360;
    write("speed-text", `${speed.follow(Math.hypot(east, north)).toFixed(1)} m/s`);
    write("from-text", `${from.follow(degrees).toFixed(0)}°`);
    write("gusts-text", `${(100 * gusts.follow(weather.gustiness)).toFixed(0)}%`);
    for (const slider of [speed, from, gusts]) slider.input.disabled = playback !== null;
  });
}

function showPlayback(link: Link): void {
  const steer = (request: object): void => {
    ask("playback", request).catch((error: Error) => link.notify(error.message));
  };
  let duration = 0;
  // A slider rounds its end, which may take it past the recording's.
  const slider = new Slider("position", 0.5, (at) => steer({ position: Math.min(at, duration) }));
  const looping = input("looping");
  looping.addEventListener("change", () => steer({ looping: looping.checked }));
  link.listen(({ playback, reason }) => {
    element("playback").hidden = playback === null;
    if (playback === null) return;
    duration = playback.duration;
    slider.input.max = String(duration);
    looping.checked = playback.looping;
    const position = slider.follow(playback.position);
    write("position-text", `${position.toFixed(1)} of ${duration.toFixed(1)} s`);
    if (playback.truncated) link.notify(reason);
  });
}

export function showPanels(link: Link): void {
  showFigures(link);
  showWeather(link);
  showPlayback(link);
}
