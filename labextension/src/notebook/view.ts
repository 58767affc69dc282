/** The module that every widget carries. It stays tiny by leaving all the work to the kernel's bridge. */

import type { Host, Model, ViewState } from "./anywidget";

export default {
  async render({ model, el, host }: { model: Model<ViewState>; el: HTMLElement; host: Host }) {
    const bridge = await host.getWidget(model.get("bridge"));
    return bridge.exports.mount(model, el);
  },
};
