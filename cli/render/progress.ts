import { Presets, SingleBar } from "cli-progress";

/** Reports how much of a long job is done. The total may change as the job learns more. */
export type OnProgress = (done: number, total: number) => void;

/** Shows a bar on standard error while `work` runs, if that is a terminal. */
export async function withProgress<T>(label: string, work: (onProgress: OnProgress) => Promise<T>): Promise<T> {
    const format = `${label} {bar} {percentage}%`;
    const bar = new SingleBar({ format, stream: process.stderr, clearOnComplete: true }, Presets.shades_classic);
    bar.start(1, 0);
    try {
        return await work((done, total) => {
            bar.setTotal(total);
            bar.update(done);
        });
    } finally {
        bar.stop();
    }
}
