import { Icon, type IconName } from "../Icon";
import { Button } from "./Button";

export function IconButton(props: {
  icon: IconName;
  label: string;
  disabled?: boolean;
  onClick: () => void;
}) {
  return (
    <Button look="plain" label={props.label} disabled={props.disabled} onClick={props.onClick}>
      <Icon name={props.icon} />
    </Button>
  );
}
