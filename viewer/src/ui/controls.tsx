import { h, type JSX } from "preact";
import type { Swatch } from "../analysis/coloring";

interface ChoiceProps {
  label: string;
  value: string;
  options: [value: string, title: string][];
  onChange: (value: string) => void;
}

/** A value from the address that is not among the options is shown as it stands. */
export function Choice({ label, value, options, onChange }: ChoiceProps): JSX.Element {
  const all = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  return (
    <label>
      {label}
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        {all.map(([option, title]) => (
          <option key={option} value={option}>
            {title}
          </option>
        ))}
      </select>
    </label>
  );
}

interface SwitchProps {
  label: string;
  hint: string;
  isOn: boolean;
  onChange: (isOn: boolean) => void;
}

export function Switch({ label, hint, isOn, onChange }: SwitchProps): JSX.Element {
  return (
    <label title={hint}>
      <input
        type="checkbox"
        checked={isOn}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      {label}
    </label>
  );
}

export function Legend({ swatches }: { swatches: Swatch[] }): JSX.Element {
  return (
    <ul class="legend" aria-label="Colours">
      {swatches.map(({ title, color }) => (
        <li title={title}>
          <i class="swatch" style={{ background: color }} />
          {title}
        </li>
      ))}
    </ul>
  );
}
