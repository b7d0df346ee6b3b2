// The elements of index.html.

export function element<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  const found = document.getElementById(id);
  if (found === null) throw new Error(`the page has no #${id}`);
  return found as Kind;
}

export function input(id: string): HTMLInputElement {
  return element<HTMLInputElement>(id);
}

export function write(id: string, text: string): void {
  const target = element(id);
  if (target.textContent !== text) target.textContent = text;
}

/** A slider that follows the world, except while it is held and for a while after. */
export class Slider {
  readonly input: HTMLInputElement;
  private heldUntil = 0;

  constructor(id: string, restSeconds: number, onChange: (value: number) => void) {
    this.input = input(id);
    this.input.addEventListener("input", () => (this.heldUntil = Infinity));
    for (const event of ["change", "pointerup", "blur"]) {
      this.input.addEventListener(event, () => {
        this.heldUntil = Math.min(this.heldUntil, performance.now() + 1000 * restSeconds);
      });
    }
    this.input.addEventListener("change", () => onChange(this.input.valueAsNumber));
  }

  /** Returns the value that it shows. */
  follow(value: number): number {
    if (performance.now() < this.heldUntil) return this.input.valueAsNumber;
    this.input.valueAsNumber = value;
    return value;
  }
}
