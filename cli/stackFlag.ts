import type { StackAddress } from "../autopilot/pulumi/project";

/** @param lists Each is a list of `NAME` or `NAME=FOLDER`, with commas between. */
export function stacksFlag(lists: string[], cwd: string | undefined): StackAddress[] {
    const entries = new Set(lists.flatMap((list) => list.split(",")).map((entry) => entry.trim()));
    entries.delete("");
    if (entries.size === 0) throw new Error("Name a stack with --stack or CAPACITY_BUFFER_STACK.");
    return [...entries].map((entry) => {
        const [stack = "", folder] = entry.split(/\s*=\s*(.*)/);
        return { stack, cwd: folder || cwd };
    });
}
