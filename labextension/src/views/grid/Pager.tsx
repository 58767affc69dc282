import { Icon, type IconName } from "../Icon";
import { PAGE_SIZES, type Paging } from "./usePaging";

export function Pager({ paging, total }: { paging: Paging; total: number }) {
  const { offset, limit, fitting, turnTo, resize } = paging;
  const sizes = [...new Set([...PAGE_SIZES, fitting, limit])].sort((one, other) => one - other);
  const last = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  const button = (label: string, icon: IconName, target: number) => (
    // A disabled button would lose the keyboard's focus on reaching the last page.
    <button
      class="bf-Button bf-Button-plain"
      aria-label={label}
      title={label}
      aria-disabled={target === offset}
      onClick={() => turnTo(target)}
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
        onChange={({ currentTarget }) => resize(Number(currentTarget.value))}
      >
        {sizes.map((size) => (
          <option key={size} value={size}>
            {size} per page
          </option>
        ))}
      </select>
      {button("First page", "first", 0)}
      {button("Previous page", "previous", Math.max(0, offset - limit))}
      {button("Next page", "next", Math.min(last, offset + limit))}
      {button("Last page", "last", last)}
    </nav>
  );
}
