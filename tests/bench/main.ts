import { Argument, Command } from "commander";
import { cpus, totalmem } from "node:os";
import { advise } from "./advise";
import { bill } from "./bill";
import { discover } from "./discover";
import { fill } from "./fill";
import { scale } from "./scale";
import type { Verdict } from "./verdict";

const PARTS = ["fill", "scale", "discover", "advise", "bill"];

new Command("npm run bench --")
    .description("Measure the product on the emulator. It exits 1 if a figure misses its goal.")
    .addArgument(new Argument("[parts...]").choices(PARTS).default(PARTS))
    .option("--seeds <count>", "seeds for each market, and 20 times as many for flicker", Number, 10)
    .option("--subscriptions <count>", "of the largest buffer, and of the scan", Number, 1000)
    .option("--megabytes <count>", "of cost exports", Number, 1024)
    .action(async (parts: string[], { seeds, subscriptions, megabytes }) => {
        const memory = Math.round(totalmem() / 2 ** 30);
        console.log(`Emulated. ${cpus().length} × ${cpus()[0].model}, ${memory} GB, Node ${process.versions.node}`);
        const verdicts: Verdict[] = [];
        if (parts.includes("fill")) verdicts.push(...(await fill(seeds)));
        if (parts.includes("scale")) verdicts.push(...(await scale(subscriptions)));
        if (parts.includes("discover")) verdicts.push(...(await discover(subscriptions)));
        if (parts.includes("advise")) verdicts.push(...(await advise()));
        if (parts.includes("bill")) verdicts.push(...(await bill(megabytes)));
        console.table(verdicts);
        process.exitCode = verdicts.every(({ met }) => met) ? 0 : 1;
    })
    .parseAsync();
