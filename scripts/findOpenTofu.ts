import { cp } from "node:fs/promises";
import { join } from "node:path";
import { condaEnvironment } from "./findProgram";
import { installOnce } from "./tools";

/** conda-forge's OpenTofu, and a filesystem mirror with its azurerm and external providers. */
export async function findOpenTofu(): Promise<{ tofu: string; mirror: string }> {
    const packages = ["opentofu", "terraform-provider-azurerm=4", "terraform-provider-external=2"];
    const prefix = await condaEnvironment("opentofu", ...packages);
    // The packages use Terraform's address for a provider. OpenTofu looks under its own, and follows no link.
    const mirror = await installOnce("opentofu-mirror", (folder) =>
        cp(join(prefix, "plugins", "registry.terraform.io"), join(folder, "registry.opentofu.org"), {
            recursive: true,
        }),
    );
    return { tofu: join(prefix, "bin", "tofu"), mirror };
}
