import type { VNode } from "preact";
import { STYLE } from "./style";

/** Its policy lets a page run no script and ask the network for nothing. */
export function Head({ title }: { title: string }): VNode {
    return (
        <head>
            <meta charset="utf-8" />
            <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
            <meta name="viewport" content="width=device-width, initial-scale=1" />
            <title>{title}</title>
            <style dangerouslySetInnerHTML={{ __html: STYLE }} />
        </head>
    );
}
