// The page's line to the world: its status and interest, and its commands.
import { element, write } from "./dom";
import { ask, HostError, sleep, type Status, type Triple } from "./host";

const STATUS_PERIOD = 0.25;
const NOTICE_SECONDS = 6;
const ANSWER_SECONDS = 60;
const SILENT_SECONDS = 2;
/** As LW_NEWS_ID. */
const NEWS_ID = "18446744073709551615";

function trouble(status: Status): string {
  const { source, reason } = status;
  if (status.state === "connecting") return `Waiting for the server at ${source}.\n${reason}`;
  if (status.state === "reconnecting") return `The server at ${source} is gone. Reconnecting…`;
  if (status.state === "refused") return `The server at ${source} refuses the viewer.\n${reason}`;
  if (status.playback === null && status.frameAge > SILENT_SECONDS) {
    return `The server at ${source} has sent nothing for ${status.frameAge.toFixed(0)} s.`;
  }
  return "";
}

export function showBanner(text: string): void {
  write("banner", text);
  element("banner").hidden = text === "";
  document.body.classList.toggle("lost", text !== "");
}

export class Link {
  /** In world coordinates, with heights above the ground. Each source replaces its own. */
  readonly places = new Map<string, Triple[]>();
  /** Tells this page's emitters from another page's. */
  readonly page = Math.random().toString(36).slice(2, 10);
  /** The name of this page's one body. */
  readonly boat = `viewer-${this.page}`;
  /** What stops the page from drawing, if anything does. */
  fault = "";

  private readonly listeners: ((status: Status) => void)[] = [];
  /** The ids of recent commands, and what to send if one is refused. */
  private readonly sent = new Map<string, object | undefined>();
  /** The notices that answer no command of its own, and have been shown. */
  private readonly told = new Set<string>();
  private hint = "";
  private noticeUntil = 0;

  listen(listener: (status: Status) => void): void {
    this.listeners.push(listener);
  }

  async run(): Promise<never> {
    for (; ; await sleep(STATUS_PERIOD)) {
      try {
        const places = [...this.places.values()].flat();
        this.take(await ask<Status>("status", { page: this.page, places }));
      } catch (error) {
        if (!(error instanceof HostError)) throw error;
        showBanner(`${error.message}. Trying again…`);
        await sleep(1);
      }
    }
  }

  /** Takes a Command in protobuf's JSON. A refusal shows as a notice, unless there is a fallback. */
  send(command: object, fallback?: object): void {
    ask<{ id: string }>("command", command).then(
      ({ id }) => {
        this.sent.set(id, fallback);
        setTimeout(() => this.sent.delete(id), 1000 * ANSWER_SECONDS);
      },
      (error: Error) => this.notify(error.message),
    );
  }

  setHint(text: string): void {
    this.hint = text;
    this.noticeUntil = 0;
    this.showHint();
  }

  notify(text: string): void {
    this.noticeUntil = performance.now() + 1000 * NOTICE_SECONDS;
    write("hint", text);
    element("hint").className = "notice";
  }

  private showHint(): void {
    if (performance.now() < this.noticeUntil) return;
    write("hint", this.hint);
    element("hint").className = "";
  }

  private take(status: Status): void {
    showBanner(trouble(status) || this.fault);
    for (const { id, message, refused } of status.notices) {
      const isNews = id === NEWS_ID || message.startsWith(`body "${this.boat}"`);
      if (isNews && !this.told.has(id + message)) {
        this.told.add(id + message);
        this.notify(message);
      }
      const fallback = this.sent.get(id);
      if (!this.sent.delete(id)) continue;
      if (refused && fallback) this.send(fallback);
      else this.notify(message);
    }
    this.showHint();
    for (const listener of this.listeners) listener(status);
  }
}
