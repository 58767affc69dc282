import { Icon, type IconName } from "../Icon";

export const PAGE_SIZES = [10, 25, 100] as const;

interface Props {
  readonly offset: number;
  readonly limit: number;
  readonly total: number;
  readonly onChange: (offset: number, limit: number) => void;
}

export function Pager({ offset, limit, total, onChange }: Props) {
  const last = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  const button = (label: string, icon: IconName, target: number) => (
    // A disabled button would lose the keyboard's focus on reaching the last page.
    <button
      class="bf-Button bf-Button-plain"
      aria-label={label}
      title={label}
      aria-disabled={target === offset}
      onClick={() => onChange(target, limit)}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <nav class="bf-Pager" aria-label="Pages">
      <select
        aria-label="Rows per page"
        data-lm-suppress-shortcuts="true"
        value={limit}
        onChange={({ currentTarget }) => {
          const size = Number(currentTarget.value);
          onChange(offset - (offset % size), size);
        }}
      >
        {PAGE_SIZES.map((size) => (
          <option value={size}>{size} per page</option>
        ))}
      </select>
      {button("First page", "first", 0)}
      {button("Previous page", "previous", Math.max(0, offset - limit))}
      {button("Next page", "next", Math.min(last, offset + limit))}
      {button("Last page", "last", last)}
    </nav>
  );
}
