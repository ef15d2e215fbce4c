import { join } from "node:path";
import { condaEnvironment } from "./findProgram";

/** conda-forge's Bicep, and the variables that it needs to start. */
export async function findBicep(): Promise<{ bicep: string; env: NodeJS.ProcessEnv }> {
    const prefix = await condaEnvironment("bicep", "bicep");
    const env = {
        CONDA_PREFIX: prefix,
        DOTNET_ROOT: join(prefix, "lib", "dotnet"),
        DOTNET_CLI_TELEMETRY_OPTOUT: "1",
        DOTNET_LTTNG: "0",
        // The package brings a newer .NET than the one that Bicep was built for.
        DOTNET_ROLL_FORWARD: "Major",
    };
    return { bicep: join(prefix, "bin", "bicep"), env };
}
