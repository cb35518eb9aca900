/** Works a value out once for each object. */
export function memoized<Key extends object, Value>(
  make: (key: Key) => Value,
): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, make(key));
    return known.get(key)!;
  };
}

/** Keeps one value for as long as what it was made from stays the same. */
export class Latest<Value> {
  private kept?: { inputs: unknown[]; value: Value };

  get(inputs: unknown[], make: () => Value): Value {
    if (!this.kept?.inputs.every((input, i) => input === inputs[i])) {
      this.kept = { inputs, value: make() };
    }
    return this.kept.value;
  }
}
