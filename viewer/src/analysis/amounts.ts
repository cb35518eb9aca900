/** A sum of weighted samples. */
export interface Amount {
  weight: number;
  squares: number;
  samples: number;
  /** Of the weight, what was spent in any state but running. */
  waiting: number;
}

export const noAmount = (): Amount => ({ weight: 0, squares: 0, samples: 0, waiting: 0 });

/** Many amounts, as columns. */
export class Amounts {
  readonly weight: Float64Array;
  readonly squares: Float64Array;
  readonly samples: Float64Array;
  readonly waiting: Float64Array;

  constructor(size: number) {
    this.weight = new Float64Array(size);
    this.squares = new Float64Array(size);
    this.samples = new Float64Array(size);
    this.waiting = new Float64Array(size);
  }

  add(id: number, weight: number, squares: number, samples: number, waiting: number): void {
    this.weight[id]! += weight;
    this.squares[id]! += squares;
    this.samples[id]! += samples;
    this.waiting[id]! += waiting;
  }

  addFrom(id: number, other: Amounts, at: number): void {
    this.add(id, other.weight[at]!, other.squares[at]!, other.samples[at]!, other.waiting[at]!);
  }

  addTo(amount: Amount, id: number): Amount {
    amount.weight += this.weight[id]!;
    amount.squares += this.squares[id]!;
    amount.samples += this.samples[id]!;
    amount.waiting += this.waiting[id]!;
    return amount;
  }

  get(id: number): Amount {
    return this.addTo(noAmount(), id);
  }

  isEmpty(id: number): boolean {
    return this.weight[id] === 0 && this.samples[id] === 0;
  }
}
