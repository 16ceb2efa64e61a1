//! The TLS options, as rustls takes them.

use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bloomrange_import::show::{argument, quoted};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme,
    StreamOwned,
};

use crate::args::TlsArgs;

pub struct Tls {
    config: Arc<ClientConfig>,
    /// Asked for and checked in place of each host's name.
    name: Option<ServerName<'static>>,
}

impl Tls {
    pub fn new(args: &TlsArgs) -> Result<Self> {
        let builder = ClientConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()?;
        let builder = if args.insecure {
            let verifier = Arc::new(AnyCertificate);
            builder
                .dangerous()
                .with_custom_certificate_verifier(verifier)
        } else {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(match &args.cacert {
                Some(path) => read_pem(path, "certificate")?,
                None => rustls_native_certs::load_native_certs().certs,
            });
            builder.with_root_certificates(roots)
        };
        let config = match args.cert.as_ref().zip(args.key.as_ref()) {
            None => builder.with_no_client_auth(),
            Some((cert, key)) => {
                let key: PrivateKeyDer = read_pem(key, "private key")?.remove(0);
                let key = ring::sign::any_supported_type(&key).context("--key")?;
                // `with_client_auth_cert` would parse the certificate, and refuse the X.509
                // version 1 that Redis's own script for test certificates makes.
                let identity = CertifiedKey::new(read_pem(cert, "certificate")?, key);
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
        };
        let name = args.sni.as_ref().map(|name| {
            let parsed = ServerName::try_from(name.clone());
            parsed.with_context(|| format!("--sni {}", quoted(name)))
        });
        Ok(Self {
            config: config.into(),
            name: name.transpose()?,
        })
    }

    pub fn wrap(
        &self,
        socket: TcpStream,
        host: &str,
    ) -> std::io::Result<StreamOwned<ClientConnection, TcpStream>> {
        let name = match &self.name {
            Some(name) => name.clone(),
            None => ServerName::try_from(host.to_owned()).map_err(std::io::Error::other)?,
        };
        let session = ClientConnection::new(self.config.clone(), name);
        Ok(StreamOwned::new(
            session.map_err(std::io::Error::other)?,
            socket,
        ))
    }
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc"
)]
fn provider() -> CryptoProvider {
    ring::default_provider()
}

/// At least one.
fn read_pem<T: PemObject>(path: &Path, noun: &str) -> Result<Vec<T>> {
    let name = argument(path.as_os_str().as_encoded_bytes());
    let found: Vec<T> = T::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read {name}"))?;
    ensure!(!found.is_empty(), "{name} holds no {noun} in PEM");
    Ok(found)
}

/// For `--insecure`. Signatures pass too: checking one means parsing the certificate.
#[derive(Debug)]
struct AnyCertificate;

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.verify_tls13_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let algorithms = provider().signature_verification_algorithms;
        algorithms.supported_schemes()
    }
}
