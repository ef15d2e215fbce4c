export type Cloud = keyof typeof CLOUDS;

/** `tokenExchangeAudience` is the audience that Microsoft Entra expects in a federated token. */
export const CLOUDS = {
    public: {
        resourceManager: "https://management.azure.com",
        authority: "https://login.microsoftonline.com",
        storageSuffix: "core.windows.net",
        tokenExchangeAudience: "api://AzureADTokenExchange",
    },
    usgovernment: {
        resourceManager: "https://management.usgovcloudapi.net",
        authority: "https://login.microsoftonline.us",
        storageSuffix: "core.usgovcloudapi.net",
        tokenExchangeAudience: "api://AzureADTokenExchangeUSGov",
    },
    china: {
        resourceManager: "https://management.chinacloudapi.cn",
        authority: "https://login.chinacloudapi.cn",
        storageSuffix: "core.chinacloudapi.cn",
        tokenExchangeAudience: "api://AzureADTokenExchangeChina",
    },
};

export const ENDPOINT_VARIABLE = "CAPACITY_BUFFER_ENDPOINT";

/** Where every Azure call goes instead of the cloud's own hosts. A loopback address is the emulator: no sign-in. */
export function endpointOverride(env: NodeJS.ProcessEnv): { url: string; emulated: boolean } | undefined {
    const value = env[ENDPOINT_VARIABLE]?.trim();
    if (!value) return undefined;

    const url = URL.canParse(value) ? new URL(value) : undefined;
    // The value is not repeated, since a malformed one can hold a password.
    if (!url || !["http:", "https:"].includes(url.protocol) || url.href !== `${url.origin}/`) {
        throw new Error(
            `${ENDPOINT_VARIABLE} must be a scheme, a host and a port with nothing else, such as ` +
                `http://127.0.0.1:8080. Unset it to use Azure.`,
        );
    }
    const emulated = isLoopback(url);
    if (url.protocol === "http:" && !emulated) {
        throw new Error(
            `${ENDPOINT_VARIABLE} is ${url.origin}, which would send an access token over plain HTTP. ` +
                `Use https, or a loopback address such as 127.0.0.1 for the emulator.`,
        );
    }
    return { url: url.origin, emulated };
}

export function isLoopback(url: URL): boolean {
    return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}
