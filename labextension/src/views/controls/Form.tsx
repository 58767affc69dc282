import type { ComponentChildren } from "preact";

/** For an element around fields: Shift+Enter in it neither runs the notebook's cell nor presses a button. */
export const OWN_KEYS = {
  "data-lm-suppress-shortcuts": "true",
  onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter" && event.shiftKey && !(event.target instanceof HTMLTextAreaElement)) {
      event.preventDefault();
    }
  },
};

export function Form(props: {
  label: string;
  class?: string;
  onSubmit: () => void;
  children: ComponentChildren;
}) {
  return (
    <form
      {...OWN_KEYS}
      class={props.class ?? "bf-Form"}
      aria-label={props.label}
      onKeyDown={(event) => {
        OWN_KEYS.onKeyDown(event);
        // Not every browser submits by itself when Enter is pressed in a field.
        const entered = event.key === "Enter" && !event.isComposing && !event.defaultPrevented;
        if (
          entered &&
          event.target instanceof HTMLInputElement &&
          ["text", "password"].includes(event.target.type)
        ) {
          event.preventDefault();
          event.currentTarget.querySelector<HTMLElement>("[type=submit]")?.click();
        }
      }}
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
    >
      {props.children}
    </form>
  );
}

interface FieldProps {
  readonly label: string;
  readonly help?: string;
  readonly wide?: boolean;
}

/** A caption for controls that carry their own `aria-label`. */
export function Field({ label, help, wide, children }: FieldProps & { children: ComponentChildren }) {
  return (
    <div class="bf-Field" data-wide={wide}>
      <span class="bf-Field-label">{label}</span>
      {children}
      {help && <span class="bf-Field-help">{help}</span>}
    </div>
  );
}

interface TextProps {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
  readonly placeholder?: string;
  readonly multiline?: boolean;
  readonly secret?: boolean;
}

export function TextInput({ label, value, onChange, placeholder, multiline, secret }: TextProps) {
  const shared = {
    class: "bf-Input",
    "aria-label": label,
    value,
    placeholder,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  if (secret) {
    return <input type="password" autocomplete="new-password" {...shared} />;
  }
  return multiline ? <textarea rows={2} {...shared} /> : <input autocomplete="off" {...shared} />;
}

export function TextField(props: FieldProps & TextProps) {
  return (
    <Field {...props}>
      <TextInput {...props} />
    </Field>
  );
}

interface SelectProps<T> {
  readonly value: T;
  /** An empty one shows as "none". */
  readonly options: readonly T[];
  readonly onChange: (value: T) => void;
  readonly disabled?: boolean;
}

export function SelectField<T extends string>(props: FieldProps & SelectProps<T>) {
  return (
    <Field {...props}>
      <select
        class="bf-Input"
        aria-label={props.label}
        value={props.value}
        disabled={props.disabled}
        onChange={({ currentTarget }) => props.onChange(currentTarget.value as T)}
      >
        {props.options.map((option) => (
          <option key={option} value={option}>
            {option || "none"}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function Checkbox(props: {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ComponentChildren;
}) {
  return (
    <label class="bf-Checkbox">
      <input
        type="checkbox"
        checked={props.checked}
        onChange={({ currentTarget }) => props.onChange(currentTarget.checked)}
      />
      <span>{props.children}</span>
    </label>
  );
}

/** One of the choices of a `Form`'s only `radiogroup`. */
export function Radio(props: {
  checked: boolean;
  disabled?: boolean;
  onChoose: () => void;
  children: ComponentChildren;
}) {
  return (
    <label class={props.disabled ? "bf-Checkbox bf-Muted" : "bf-Checkbox"}>
      <input
        type="radio"
        name="choice"
        checked={props.checked}
        disabled={props.disabled}
        onChange={props.onChoose}
      />
      <span>{props.children}</span>
    </label>
  );
}
