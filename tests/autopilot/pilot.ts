import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cycle, type TickDeps } from "../../autopilot/tick/cycle";
import { FolderStore } from "../../autopilot/store/folder";
import { MINUTE } from "../../provider/runtime/clock";
import { TICK } from "../../provider/protocol/runContext";
import { world } from "../buffer/world";

/** Call it in a `describe`: gives new folders, which are removed after the suite. */
export function folders() {
    let root: string;
    before(() => (root = mkdtempSync(join(tmpdir(), "capacity-buffer-test-"))));
    after(() => rmSync(root, { recursive: true }));
    return () => mkdtempSync(join(root, "folder-"));
}

export async function collect<T>(items: AsyncIterable<T>) {
    const all: T[] = [];
    for await (const item of items) all.push(item);
    return all;
}

/** The log on files and the documents in memory, since thousands of leases would each wait for the disk. */
export class QuickStore extends FolderStore {
    readonly documents = new Map<string, { json: string; version: string }>();
    private writes = 0;

    override async get(name) {
        const found = this.documents.get(name);
        return found && { value: JSON.parse(found.json), version: found.version };
    }

    override async put(name, value, version) {
        if (this.documents.get(name)?.version !== version) return undefined;
        this.documents.set(name, { json: JSON.stringify(value), version: String(++this.writes) });
        return String(this.writes);
    }

    override async remove(name, version) {
        if (this.documents.get(name)?.version === version) this.documents.delete(name);
    }
}

/** The autopilot's own cycle, with a simulated stack where the Pulumi engine would be. */
export function pilot(folder: string, thresholds = {}) {
    const base = world();
    const { clock, stack } = base;
    const store = new QuickStore(folder);
    const lines: any[] = [];
    const notices: any[] = [];
    /** `failure` is what every operation ends in, and `onOperation` is told of each that runs. */
    const engine = { failure: undefined as any, onOperation: async (_kind: string, _tick: string) => {} };
    const surroundings: TickDeps = {
        ...{ stack: "dev", store, clock },
        log: (line) => lines.push(line),
        project: "capacity",
        receivers: [{ name: "webhook", send: async (notice) => (notices.push(notice), 200) }],
        sleep: (ms) => clock.advance(ms),
        readUpdates: async () => [],
        prune: async () => undefined,
        read: async () => ({
            buffers: stack.stored ? [{ urn: "urn", state: stack.state, change: stack.stored.inputs.change }] : [],
            ...{ outputs: [], pending: [] },
        }),
        openEngine: async ({ run, lease }) => ({
            async refresh() {
                if (engine.failure) return engine.failure;
                await stack.refresh(run).finally(() => lease.renew());
                await engine.onOperation("refresh", lease.id);
            },
            async up() {
                await stack.up(stack.checkout, run).finally(() => lease.renew());
                await engine.onOperation("update", lease.id);
                return { missing: [] };
            },
            close: async () => {},
        }),
    };
    const tick = (context = {}) => cycle(surroundings, { ...TICK, periodMs: 15 * MINUTE, ...context }, thresholds);

    async function tickFor(ms: number, periodMs = 15 * MINUTE) {
        const outcomes = [];
        for (let at = clock.now() + periodMs, end = clock.now() + ms; at <= end; at += periodMs) {
            await clock.advance(Math.max(0, at - clock.now()));
            outcomes.push((await tick({ periodMs })).outcome);
        }
        return outcomes;
    }
    return {
        ...{ ...base, store, lines, notices, engine, surroundings, tick, tickFor },
        told: () => notices.map(({ alert, state }) => `${alert} ${state}`),
        logged: async (kind: string) => (await collect<any>(store.entries())).filter((entry) => entry.kind === kind),
    };
}
