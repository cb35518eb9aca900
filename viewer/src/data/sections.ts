// Unpacking the sections of data in the page. src/report/page/columns.c describes the bytes.

async function inflate(id: string): Promise<Uint8Array> {
  const encoded = document.getElementById(id)?.textContent;
  if (!encoded) throw new Error("the file is cut short: copy it again");
  if (!("DecompressionStream" in window)) {
    throw new Error("it needs Chrome 80, Firefox 113 or Safari 16.4, or a later one");
  }
  const binary = atob(encoded);
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class ColumnReader {
  private at = 0;
  private readonly doubles: DataView;

  constructor(private readonly bytes: Uint8Array) {
    this.doubles = new DataView(bytes.buffer);
  }

  get isAtEnd(): boolean {
    return this.at >= this.bytes.length;
  }

  name(): string {
    const end = this.bytes.indexOf(0, this.at);
    const name = new TextDecoder().decode(this.bytes.subarray(this.at, end));
    this.at = end + 1;
    return name;
  }

  values(): Float64Array {
    const values = new Float64Array(this.varint());
    const areDifferences = this.varint() === 1;
    for (let i = 0, last = 0; i < values.length; i++) {
      last = areDifferences ? last + this.value() : this.value();
      // A column of zeros then takes no memory.
      if (last !== 0) values[i] = last;
    }
    return values;
  }

  // By arithmetic, since JavaScript shifts only 32 bits.
  private varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  private value(): number {
    const first = this.bytes[this.at]!;
    if (first === 1) return this.doubles.getFloat64((this.at += 9) - 8, true);
    const zigzag = this.varint();
    return first & 1 ? -(zigzag + 1) / 4 : zigzag / 4;
  }
}

export async function readColumns<Columns>(id: string): Promise<Columns> {
  const columns: Record<string, Float64Array> = {};
  for (const reader = new ColumnReader(await inflate(id)); !reader.isAtEnd;) {
    columns[reader.name()] = reader.values();
  }
  return columns as Columns;
}

export async function readJson<Value>(id: string): Promise<Value> {
  return JSON.parse(new TextDecoder().decode(await inflate(id))) as Value;
}
