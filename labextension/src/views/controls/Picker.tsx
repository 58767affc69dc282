interface Props<T> {
  readonly label: string;
  /** An empty one shows the placeholder. */
  readonly value: T | "";
  readonly options: readonly T[];
  readonly placeholder?: string;
  readonly nameOf?: (option: T) => string;
  readonly onChange: (value: T) => void;
}

/** A bare list to choose from. A value that is no longer among the options still shows. */
export function Picker<T extends string>({ label, value, options, placeholder, nameOf, onChange }: Props<T>) {
  const all = value === "" || options.includes(value) ? options : [value, ...options];
  return (
    <select
      class="bf-Input"
      aria-label={label}
      title={label}
      value={value}
      onChange={({ currentTarget }) => {
        const chosen = currentTarget.value as T;
        currentTarget.value = value;
        onChange(chosen);
      }}
    >
      {value === "" && (
        <option value="" disabled>
          {placeholder ?? "Choose…"}
        </option>
      )}
      {all.map((option) => (
        <option key={option} value={option}>
          {nameOf?.(option) ?? option}
        </option>
      ))}
    </select>
  );
}
