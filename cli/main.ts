#!/usr/bin/env node
import { Command, InvalidArgumentError, Option } from "commander";
import { readFileSync } from "node:fs";
import { plainText } from "../operations/plainText";

const manifest = readFileSync(require.resolve("pulumi-capacity-buffer/package.json"), "utf8");

const program = new Command("capacity-buffer")
    .description("Keep the capacity buffers of a Pulumi stack topped up.")
    .version((JSON.parse(manifest) as { version: string }).version)
    .showHelpAfterError("Add --help for usage.");

const stackOption = (description: string): Option =>
    new Option("-s, --stack <name>", description).env("CAPACITY_BUFFER_STACK");

const stacksOption = (): Option =>
    stackOption("a stack, as NAME or NAME=FOLDER; repeat it or use commas for several").argParser(
        (text, earlier: string[] = []) => [...earlier, text],
    );

const cwdOption = (): Option =>
    new Option("-C, --cwd <folder>", "the folder of the Pulumi project (default: the working directory)");

const storeOption = (): Option =>
    new Option("--store <place>", "a folder or a table's URL, for the lease and the log (env: CAPACITY_BUFFER_STORE)");

const command = (name: string, description: string): Command => program.command(name).description(description);

function stackCommand(name: string, description: string): Command {
    return command(name, description)
        .addOption(stackOption("the Pulumi stack").makeOptionMandatory())
        .addOption(cwdOption())
        .option("--json", "print JSON instead of text");
}

function port(text: string): number {
    if (!/^\d+$/.test(text.trim()) || Number(text) > 65535)
        throw new InvalidArgumentError("Give a number from 0 to 65535.");
    return Number(text);
}

function seed(text: string): number {
    if (!/^\d{1,9}$/.test(text.trim())) throw new InvalidArgumentError("Give a whole number of up to 9 digits.");
    return Number(text);
}

/** Each command's file is loaded when it runs, so that an idle tick pays for no other. */
function lazy<Args extends unknown[]>(load: () => Promise<(...args: Args) => Promise<void>>) {
    return async (...args: Args): Promise<void> => (await load())(...args);
}

stackCommand("tick", "run one cycle: refresh the buffers that are due, and top up those that are short")
    .addOption(storeOption())
    .option("--force", "ignore the rows' clocks and backoff")
    .option("--quiet", "print only the structured log lines")
    .option("--time-limit <duration>", "after which the tick stops, and fails", "30m")
    .option("--metrics-file <file>", "replace this file with the metrics, in Prometheus's text format")
    .addOption(new Option("--print-samples", "hand the metrics to `run`, in a log line").hideHelp())
    .action(lazy(async () => (await import("./commands/tick.js")).tick));

command("run", "tick now and then on a schedule, until stopped")
    .addOption(stacksOption().makeOptionMandatory())
    .addOption(cwdOption())
    .addOption(storeOption())
    .addOption(new Option("--schedule <ncrontab>", 'in UTC (default: "0 */5 * * * *")').env("BUFFER_SCHEDULE"))
    .option("--time-limit <duration>", "for one tick", "30m")
    .option("--metrics-port <number>", "serve Prometheus metrics at /metrics", port)
    .option("--metrics-host <address>", "the address to serve them on (default: 127.0.0.1)")
    .action(lazy(async () => (await import("./commands/run.js")).run));

command("with-lease", "run a command between two ticks, as in: with-lease -- pulumi up")
    .argument("<command...>")
    .addOption(stackOption("the Pulumi stack (default: the one that the command names, or the selected one)"))
    .addOption(cwdOption())
    .addOption(storeOption())
    .option("--wait <duration>", "how long to wait for a tick to end", "10m")
    .action(lazy(async () => (await import("./commands/withLease.js")).withLease));

stackCommand("status", "show what each buffer held when it was last read, without asking Azure")
    .addOption(storeOption())
    .option("--all", "show every row, the latest writes and the quota, and not only what is in trouble")
    .addOption(new Option("--by-team", "show each team's use, guarantee and max").conflicts("prometheus"))
    .addOption(new Option("--prometheus", "print metrics in Prometheus's text format").conflicts("json"))
    .option("--check", "exit with 2 if a buffer is not as declared, an alert is firing, or ticks have stopped")
    .action(lazy(async () => (await import("./commands/status.js")).status));

command("test-alert", "send one firing and one resolved notice to every receiver, and say what each answered")
    .addOption(stackOption("the stack that the notices name"))
    .option("--json", "print JSON instead of text")
    .action(lazy(async () => (await import("./commands/testAlert.js")).testAlert));

stackCommand("log", "list attempts, observations, alerts and ticks, oldest first")
    .addOption(storeOption())
    .option("--since <time>", "a time in UTC, or a duration before now", "7d")
    .option("--until <time>", "the same, for the end")
    .option("--kind <kinds>", "any of attempt, observation, usage, alert, tick and note, with commas between")
    .option("--buffer <name>", "only this buffer")
    .option("--sku <size>", "only this size")
    .option("--outcome <outcome>", "such as succeeded, capacity, failed or firing")
    .action(lazy(async () => (await import("./commands/log.js")).log));

command("report", "write a page on what was held, used and spent, or a CSV or JSON for chargeback")
    .addOption(stacksOption())
    .addOption(cwdOption())
    .addOption(storeOption())
    .option("--since <time>", "a time in UTC, or a duration before now (default: 30 days before the end)")
    .option("--until <time>", "the same, for the end (default: now)")
    .addOption(
        new Option("--month <month>", "a calendar month in UTC, such as 2030-01, or last").conflicts([
            "since",
            "until",
        ]),
    )
    .option("--allocate-idle <by>", "share idle cost out, by usage or by guarantee")
    .option("--cost-export <file...>", "Azure's cost exports, as CSV, gzipped CSV or a folder; it needs no stack")
    .option("--csv", "write the chargeback instead of the page")
    .addOption(new Option("--json", "print the chargeback and its totals as JSON").conflicts("csv"))
    .option("--out <file>", "the file, or - for standard output (default: capacity-report.html or .csv)")
    .action(lazy(async () => (await import("./commands/report.js")).report));

command("discover", "find what runs with no reservation and what is reserved and idle, with the Reader role only")
    .option("--subscription <id...>", "scan these (default: all that the identity can see)")
    .option("--management-group <id...>", "scan the subscriptions under these, at any depth")
    .option("--location <region...>", "only these regions")
    .option("--report <file>", "also write a page, in HTML")
    .option("--out <folder>", "also write a Pulumi project that adopts the reservations and declares the rest")
    .option("--json", "print one JSON document instead of tables")
    .action(lazy(async () => (await import("./commands/discover.js")).discover));

stackCommand("advise", "recommend a level or headroom for each size, from the stack's log")
    .addOption(storeOption())
    .option("--since <time>", "a time in UTC, or a duration before now", "30d")
    .action(lazy(async () => (await import("./commands/advise.js")).advise));

stackCommand("doctor", "check sign-in, rights, registration, sizes and quota, with reads only")
    .option("--deployed", "check the last deployment, and do not run the program")
    .option("--read-only", "check only the rights that a preview needs")
    .action(lazy(async () => (await import("./commands/doctor.js")).doctor));

stackCommand("plan", "preview the stack, and say what would be bought or given back, and at what cost")
    .option("--policy-pack <folder...>", "run these policy packs in the preview")
    .option("--policy-pack-config <file...>", "a JSON file of settings for each pack")
    .addOption(new Option("--markdown", "print a comment for a pull request").conflicts("json"))
    .action(lazy(async () => (await import("./commands/plan.js")).plan));

command(
    "placement",
    "give a workload its reservation group, its own zone numbers and the free counts, from Azure alone",
)
    .option("--hub <id>", "the subscription that holds the buffer (default: the workload's)")
    .requiredOption("--resource-group <name>", "the buffer's resource group")
    .requiredOption("--buffer <name>", "the buffer's name")
    .requiredOption("--sku <size>", "the VM size, such as Standard_L8as_v3")
    .option("--subscription <id>", "where the workload runs (default: ARM_SUBSCRIPTION_ID, else the Azure CLI's)")
    .option("--location <region>", "chooses among buffers of one name")
    .option("--owner <tag>", "chooses among buffers of one name in one region")
    .option("--cloud <name>", "public, usgovernment or china (default: ARM_ENVIRONMENT, else public)")
    .option("--format <name>", "json, terraform, bicepparam or env", "json")
    .option("--template <file>", "the Bicep file that bicepparam is for, relative to where it is saved", "main.bicep")
    .addOption(new Option("--json", "the same as --format json").conflicts("format"))
    .action(lazy(async () => (await import("./commands/placement.js")).placement));

command("spot-cost", "compare a fleet's monthly cost as regular VMs and as Spot VMs, in US dollars")
    .requiredOption("--count <number>", "VMs in the fleet")
    .option("--hours <number>", "hours that each VM runs in a month (default: 730)")
    .option("--sku <size>", "the VM size to look up, such as Standard_F8s_v2")
    .option("--location <region>", "the region to look up, such as eastus")
    .option("--os <name>", "linux or windows (default: linux)")
    .option("--regular-price <dollars>", "for one VM and hour (default: the retail price)")
    .option("--spot-price <dollars>", "for one VM and hour (default: the retail price)")
    .option("--disk-price <dollars>", "for one VM's disks and a whole month (default: 0)")
    .option(
        "--disk-billing <when>",
        "all-month, or while-running if they are deleted between runs (default: all-month)",
    )
    .option("--no-eviction-rate", "do not ask Resource Graph, which needs a sign-in")
    .option("--json", "print one JSON document instead of a table")
    .action(lazy(async () => (await import("./commands/spotCost.js")).spotCost));

// The drainer reads its own flags, so that this command and the bundled file cannot differ.
command("drain", "watch Azure's Scheduled Events, and drain this VM before it is evicted or restarted")
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async (_flags, { args }: Command) => {
        await (await import("../components/spot/drainer/daemon/command.js")).drainCommand(args);
    });

command("emulator", "serve a local Azure on 127.0.0.1, to try buffers with no account and no bill")
    .option("--port <number>", "the port to listen on", port)
    .option("--scenario <file>", "a JSON file with the regions, capacity and quota to start from")
    .action(lazy(async () => (await import("./commands/emulator.js")).emulator));

command("simulate", "try a declaration against a market and a demand curve, on a virtual clock")
    .argument("<file>", "the buffer, the market and the demand, in YAML or JSON")
    .option("--seed <number>", "the same seed gives the same result", seed, 1)
    .option("--report <file>", "also write the page that `report` would, in HTML")
    .option("--json", "print one JSON document instead of tables")
    .action(lazy(async () => (await import("./commands/simulate.js")).simulate));

// A reader such as `head` may close the pipe before all is written.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
});

program.parseAsync().catch((error: Error) => {
    console.error(`error: ${plainText(error.message)}`);
    process.exitCode = 1;
});
