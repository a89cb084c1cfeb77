apiVersion: v1
kind: Secret
metadata:
    name: database
stringData:
    password: ENC[AES256_GCM,data:J00kAGZvv76bxe6u,iv:lnyKP/PcPW0LuAHGLfdmPDVskrdjW9Rkgcostn3KIdk=,tag:kLi0yq6vmJt1n9sexPVBgg==,type:str]
    readOnly: ENC[AES256_GCM,data:wfc=,iv:mzwc4YOjcaRpej+V7Y0CGn3zL1uNnJoxZfARoFjMiKc=,tag:QI90owZEPeXcs8M63vR9ZA==,type:str]
sops:
    age:
        - enc: |
            -----BEGIN AGE ENCRYPTED FILE-----
            YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBpMVp0b3FsVWx6WDZodGto
            c3NNUXQxc1EwNUtnMllpWHQwcDZlNnk2ekRJCnZHQTAzbVRCUEJVbVdRQ0Z6U0RF
            dnB0blljWk1aWEpFQkx3b2E4WnlveE0KLS0tIE1XT0xaaTZDYkk1OWR0djRuYkRS
            NzJqUElDM0RONlF5STE4RlhXc210YmMKDMFPBu9BIDqCdEi2rmhGAF1OkLZfcfmA
            T9Gb3rsr0AdNUpcOHHJObafCzx0F/iP++EbtLIhwFkrtYZzqzTznkg==
            -----END AGE ENCRYPTED FILE-----
          recipient: age1gysk66d2m0jx9asavvqases09nwsk8d59xyvm29ejjrd99jcpg0sths3v3
    encrypted_regex: ^(data|stringData)$
    lastmodified: "2026-12-25T10:51:31Z"
    mac: ENC[AES256_GCM,data:qsw4/DXYknAeKFH5gLMUqbElOqKtV6gUHYiskyw14CwdfddeXnOnxug28j3sTX5wLJAiaXaVg5FSNIs0YxR8BTKMEY73nkvlwsRFMI1koHGuFbECzZdWetzQnGVzSmP3aHQOsG8VFiHBkXVs8XK6VZ4EcdHiYl5Pxee9QMtur1s=,iv:E6RWXCCjuv2iIcZYqwNexCAvF9q/HO87G1A0ONMTHJo=,tag:1ZY6BF/nO0V4QdU/9m6/VQ==,type:str]
    version: 3.13.1
