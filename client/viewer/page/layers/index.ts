// Everything that the viewer draws, in the order of its tools. A new layer adds a line here.
import { boat } from "../tools/boat";
import { blowers, pour } from "../tools/emitters";
import { probe } from "../tools/probe";
import { stamp } from "../tools/stamp";
import type { Layer } from "../view";
import { bodies } from "./bodies";
import { deformables } from "./deformables";
import { grass } from "./grass";
import { sky } from "./sky";
import { slice } from "./slice";
import { solids } from "./solids";
import { streaks } from "./streaks";
import { surfaces } from "./surfaces";
import { terrain } from "./terrain";
import { trees } from "./trees";
import { volumes } from "./volumes";
import { water } from "./water";
import { wind } from "./wind";

export const layers: Layer[] = [
  sky,
  terrain,
  solids,
  trees,
  wind,
  streaks,
  grass,
  slice,
  water,
  volumes,
  bodies,
  probe,
  blowers,
  pour,
  boat,
  surfaces,
  deformables,
  stamp,
];
