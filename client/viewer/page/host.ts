// Talks to `leeward view`, which has the library. The feeds are in ../host.

export type Triple = [number, number, number];

export interface SurfaceInstance {
  id: number;
  mesh: number;
  preset: number;
}

export interface World {
  name: string;
  hash: string;
  low: Triple;
  high: Triple;
  seaLevel: number | null;
  /** The size of each one's cells: at the ground, and in its finest region. */
  layers: Partial<Record<string, { cell: number; finest: number; splashes: boolean }>>;
  surfaces: SurfaceInstance[];
}

export interface Status {
  source: string;
  state: "connecting" | "connected" | "reconnecting" | "refused";
  reason: string;
  kbps: number;
  frameAge: number;
  tickTime: number;
  rawBytes: number;
  codedBytes: number;
  world: World | null;
  weather: { velocity: Triple; gustiness: number } | null;
  playback: {
    position: number;
    duration: number;
    looping: boolean;
    ended: boolean;
    truncated: boolean;
  } | null;
  notices: { id: string; message: string; refused: boolean }[];
}

export interface Water {
  kind: number;
  height: number;
  depth: number;
  velocity: Triple;
}

export const WaterKind = { none: 0, river: 1, sea: 2, liquid: 3 };

/** The host's own refusal, or its absence. Any other error is a bug in the page. */
export class HostError extends Error {
  constructor(
    message: string,
    readonly gone = false,
  ) {
    super(message);
  }
}

interface StandIn {
  floats?: [number, number];
  indices?: [number, number];
}

function decode(bytes: ArrayBuffer): unknown {
  const length = new DataView(bytes).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(bytes, 4, length));
  return JSON.parse(text, (_, value: StandIn | null) => {
    if (value?.floats)
      return new Float32Array(bytes, 4 + length + value.floats[0], value.floats[1]);
    if (value?.indices) {
      return new Uint32Array(bytes, 4 + length + value.indices[0], value.indices[1]);
    }
    return value;
  });
}

export async function ask<Reply>(feed: string, request: object = {}): Promise<Reply> {
  let response: Response, bytes: ArrayBuffer;
  try {
    response = await fetch(`feed/${feed}`, { method: "POST", body: JSON.stringify(request) });
    bytes = await response.arrayBuffer();
  } catch {
    throw new HostError("`leeward view` does not answer", true);
  }
  if (!response.ok) throw new HostError(new TextDecoder().decode(bytes));
  const reply = decode(bytes) as { error?: string };
  if (reply.error !== undefined) throw new HostError(reply.error);
  return reply as Reply;
}

export function sleep(seconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
}

/** Repeats a request for ever: at most once a period, and once a drawn frame. */
export function poll(period: number, request: () => Promise<void>): void {
  const repeat = async (): Promise<void> => {
    for (;;) {
      const due = sleep(period);
      try {
        await request();
      } catch (error) {
        if (!(error instanceof HostError)) throw error;
        if (error.gone) await sleep(2);
      }
      await due;
      await new Promise(requestAnimationFrame);
    }
  };
  void repeat();
}
